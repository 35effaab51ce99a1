"""The estimators and samplers that a model is made of, and how a config becomes an imblearn pipeline.

Saved models name these classes and their attributes, so they are part of the stored format.
"""

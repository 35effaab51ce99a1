"""Explanations of any fitted model, in the cohort's own columns."""

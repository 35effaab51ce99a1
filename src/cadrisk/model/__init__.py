"""A finished model as data: learned steps, coefficients, trees or a booster's own file.

Nothing here learns. The same description scores patients, explains them, and is what a run stores.
"""

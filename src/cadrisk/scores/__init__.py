"""Risks that are not learned here: a column, a formula, or a published pre-test score."""

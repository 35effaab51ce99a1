"""A regression model as sums of terms in the predictors' own units, for a reader or a spreadsheet."""

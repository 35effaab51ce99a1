# Distributions, skew, outliers, box plots, missing values, correlations and a PCA biplot.
most: 12  # numeric predictors to draw

# Median and most-frequent imputation, z-scores and one-hot categories.
impute: median
impute_levels: most_frequent
scale: standard
encode: onehot

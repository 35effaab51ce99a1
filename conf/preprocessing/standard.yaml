# Median imputation with missing-value indicators, far outliers pulled in, one-hot categories.
steps: [impute, outliers, scale, encode]  # and any {transformer: CLASS, params: {...}} among them
impute: median  # mean, or multiple: chained regressions
imputations: 5  # of impute=multiple
impute_levels: most_frequent  # or median
indicators: true
outliers: clip  # keep, clip, or remove them from the training rows
scale: half  # standard, minmax, none, or half: two standard deviations, the size of a yes/no effect
quantile: []  # numeric predictors to map to a normal shape
splines: false
encode: onehot  # or ordinal
derive: null  # engineered features, as {name: formula}

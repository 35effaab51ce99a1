# Label encoding, median imputation and min-max scaling.
impute: median
impute_levels: median
scale: minmax
encode: ordinal

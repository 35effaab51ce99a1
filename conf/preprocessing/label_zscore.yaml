# Label encoding, median imputation and z-scores.
impute: median
impute_levels: median
scale: standard
encode: ordinal

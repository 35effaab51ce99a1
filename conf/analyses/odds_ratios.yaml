# Univariable and multivariable odds ratios, by Firth's method.
most: 60  # terms, taken by univariable strength

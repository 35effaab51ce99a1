# Resampling before the split, as it must never be done, beside the right order.
factors: [1, 2, 3]

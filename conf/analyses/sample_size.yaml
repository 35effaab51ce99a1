# Riley's minimum sample size.
r2: null  # the Cox-Snell R² to plan for; null: the one measured here

# With follow-up: observed risk curves by group of predicted risk, and AUC and Brier score over time.
groups: 4  # of equal size

# For models that choose predictors: performance against their number, and how often each was chosen.
sizes: [1, 2, 3, 4, 6, 8, 12, 16]  # tried beside the model's own limit

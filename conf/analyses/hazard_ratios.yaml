# With follow-up: hazard ratios, and a check of proportional hazards.
most: 40  # terms, taken by univariable strength

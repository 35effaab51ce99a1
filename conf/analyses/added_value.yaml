# What each marker adds to the other predictors: a likelihood-ratio test, and held-out gains.
markers: []  # at least one predictor
threshold: null  # for net benefit; null: a fixed decision.threshold, or else the prevalence

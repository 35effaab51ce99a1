# Performance when noise is added to held-out patients' measurements.
columns: []  # empty: every numeric predictor
levels: [0.05, 0.1, 0.2]  # the noise's standard deviation, as a share of each value

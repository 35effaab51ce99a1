# Study D's four features, on top of onehot_zscore. For the UCI columns.
defaults: [onehot_zscore, _self_]
derive:
  risk_index: (0.3 * age + 0.2 * chol + 0.3 * trestbps + 0.2 * oldpeak) / 100
  age_band: (age >= 40) + (age > 60)
  heart_rate_for_age: thalch / (age + 1)
  pressure_and_cholesterol_for_age: (trestbps + chol) / (age + 10)

# Study E's ratios, angina score and quantile transform, on top of onehot_zscore. For the UCI columns.
defaults: [onehot_zscore, _self_]
quantile: [chol, oldpeak]
derive:
  cholesterol_to_heart_rate: chol / thalch
  pressure_to_heart_rate: trestbps / thalch
  angina_score: (cp == "asymptomatic") + exang

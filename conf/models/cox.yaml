# Penalised Cox regression with restricted cubic splines; cause-specific under competing events.
label: Cox regression
estimator: cadrisk.pipeline.cox.CoxRegression
preprocessing: {splines: true}
grid:
  C: [0.01, 0.03, 0.1, 0.3, 1, 3, 10]

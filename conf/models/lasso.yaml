# Logistic regression that keeps or drops each predictor whole; proportional odds for grades.
label: Lasso
estimator: cadrisk.pipeline.lasso.GroupLasso
grid:
  # As shares of the weakest penalty that would drop every predictor.
  penalty: [0.9, 0.7, 0.5, 0.35, 0.25, 0.18, 0.12, 0.08, 0.05, 0.03, 0.02, 0.01, 0.005, 0.002]

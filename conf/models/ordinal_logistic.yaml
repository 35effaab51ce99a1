# Proportional odds with a ridge penalty, for graded outcomes.
label: Ordinal logistic regression
estimator: cadrisk.pipeline.learners.OrdinalLogistic
grid:
  C: [0.01, 0.03, 0.1, 0.3, 1, 3, 10]

# scikit-learn's gradient boosting.
label: Gradient boosting
estimator: sklearn.ensemble.GradientBoostingClassifier
grid:
  n_estimators: [50, 100, 200]
  max_depth: [2, 3]
  learning_rate: [0.05, 0.1]

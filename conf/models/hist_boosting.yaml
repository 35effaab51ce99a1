# scikit-learn's histogram boosting.
label: Histogram boosting
estimator: sklearn.ensemble.HistGradientBoostingClassifier
params: {early_stopping: false, min_samples_leaf: 10}
grid:
  max_iter: [50, 100, 200]
  max_depth: [2, 4]
  learning_rate: [0.03, 0.1]

# Random forest.
label: Random forest
estimator: sklearn.ensemble.RandomForestClassifier
params: {n_estimators: 200}
grid:
  n_estimators: [100, 200, 300]
  min_samples_leaf: [1, 3, 10]

# Extra trees.
label: Extra trees
estimator: sklearn.ensemble.ExtraTreesClassifier
params: {n_estimators: 200}
grid:
  n_estimators: [100, 200, 300]
  min_samples_leaf: [1, 3, 10]

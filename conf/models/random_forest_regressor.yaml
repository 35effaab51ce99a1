# A random forest regressing the 0/1 outcome.
label: Random forest regressor
estimator: sklearn.ensemble.RandomForestRegressor
params: {n_estimators: 200, max_features: sqrt}
grid:
  n_estimators: [100, 200]
  min_samples_leaf: [1, 5]

# XGBoost.
label: XGBoost
estimator: xgboost.XGBClassifier
params: {n_estimators: 200, max_depth: 3, learning_rate: 0.03, subsample: 0.8, colsample_bytree: 0.8, n_jobs: 1}
grid:
  n_estimators: [100, 200, 400]
  max_depth: [2, 3, 5]
  learning_rate: [0.03, 0.1]

# LightGBM.
label: LightGBM
estimator: lightgbm.LGBMClassifier
params:
  n_estimators: 200
  num_leaves: 8
  learning_rate: 0.03
  min_child_samples: 10
  subsample_freq: 1  # without it, `subsample` is ignored
  importance_type: gain
  deterministic: true
  force_col_wise: true
  n_jobs: 1
  verbose: -1
grid:
  n_estimators: [100, 200, 400]
  num_leaves: [4, 8, 16]
  learning_rate: [0.03, 0.1]

# CatBoost, with study A's grid.
label: CatBoost
estimator: catboost.CatBoostClassifier
params: {iterations: 500, learning_rate: 0.05, thread_count: 1, logging_level: Silent, allow_writing_files: false}
grid:
  iterations: [300, 500, 700]
  depth: [4, 6, 8]
  learning_rate: [0.01, 0.05, 0.1]

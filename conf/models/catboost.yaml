# CatBoost with shallow trees, which suit clinical tables and are quick to grow.
defaults: [catboost_plain, _self_]
params:
  iterations: 300
  depth: 4
  learning_rate: 0.03
  rsm: 0.5
  border_count: 64
  leaf_estimation_iterations: 1  # it also lets fewer than 200 trees be read from a longer fit
grid:
  iterations: [100, 200, 300, 500, 800]
  depth: [2, 4]

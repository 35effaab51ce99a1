# Study E's two levels: four tree ensembles into a small neural network.
label: Two-level stack
levels:
  - [random_forest, gradient_boosting, xgboost, lightgbm]
  - [mlp]
members:
  random_forest: {grid: null, params: {min_samples_leaf: 3}}
  gradient_boosting: {grid: null}
  xgboost: {grid: null}
  lightgbm: {grid: null}
  mlp: {grid: null, params: {hidden_layer_sizes: [8]}}

# Study E's three levels: nine models, then three, then XGBoost on the predictions of both levels.
label: Three-level stack
passthrough: true
levels:
  - [logistic, ridge, svm, knn, random_forest, extra_trees, gradient_boosting, xgboost, lightgbm]
  - [logistic, ridge, lightgbm]
  - [xgboost]
members:
  logistic: {grid: null}
  ridge: {grid: null}
  svm: {grid: null}
  knn: {grid: null}
  random_forest: {grid: null, params: {min_samples_leaf: 3}}
  extra_trees: {grid: null, params: {min_samples_leaf: 3}}
  gradient_boosting: {grid: null}
  xgboost: {grid: null}
  lightgbm: {grid: null}

# @package _global_
# Study A: its table of ten models. Only CatBoost's grid is published; the others are ours.
defaults:
  - catboost_smote
  - _self_

models:
  - catboost:
      base: catboost_plain
      grid: {iterations: [300, 500, 700], depth: [4, 6, 8], learning_rate: [0.01, 0.05, 0.1]}
  - svm
  - xgboost
  - extra_trees
  - lightgbm
  - knn
  - random_forest
  - logistic
  - hist_boosting
  - decision_tree
  - best

published:
  figures:
    svm: {accuracy: 0.8230, precision: 0.8405, recall: 0.8393, f1: 0.8398}
    xgboost: {accuracy: 0.8217, precision: 0.8436, recall: 0.8288, f1: 0.8371}
    extra_trees: {accuracy: 0.8216, precision: 0.8423, recall: 0.8314, f1: 0.8367}
    lightgbm: {accuracy: 0.8191, precision: 0.8407, recall: 0.8308, f1: 0.8356}
    knn: {accuracy: 0.8190, precision: 0.8574, recall: 0.8064, f1: 0.8310}
    random_forest: {accuracy: 0.8186, precision: 0.8257, recall: 0.8524, f1: 0.8386}
    logistic: {accuracy: 0.8142, precision: 0.8490, recall: 0.8077, f1: 0.8277}
    hist_boosting: {accuracy: 0.8132, precision: 0.8378, recall: 0.8213, f1: 0.8293}
    decision_tree: {accuracy: 0.7579, precision: 0.7818, recall: 0.7799, f1: 0.7807}

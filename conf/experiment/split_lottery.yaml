# @package _global_
# How far the AUC of one 80/20 split moves with its seed, with study E's figure marked. For any cohort.
defaults:
  - override /dataset: uci_as_published
  - override /preprocessing: onehot_zscore

models:
  - random_forest: {grid: null, params: {min_samples_leaf: 3, n_estimators: 100}}
  - logistic: {grid: null}
validation: {repeats: 1}
decision: {threshold: 0.5}
analyses: [split_lottery]

published:
  study: E
  source: Building Reliable Machine Learning Systems for Heart Disease Prediction
  audit: true
  figures:
    random_forest: {roc_auc: 0.9265}

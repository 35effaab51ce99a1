# @package _global_
# Study E: two stacks beside a forest. With the torch extra, add funnel_mlp to the models.
defaults:
  - override /dataset: uci_as_published
  - override /preprocessing: ratios

models:
  - stack_two_levels
  - stack_three_levels
  - random_forest: {grid: null, params: {min_samples_leaf: 3}}
  - logistic
validation: {repeats: 1}
decision: {threshold: 0.5}
analyses: [characteristics, discrimination, calibration, decision_curve, comparison, stacking, shap]

published:
  study: E
  source: Building Reliable Machine Learning Systems for Heart Disease Prediction
  note: The study does not list its 24 features or its models' settings, so these are our reading of it.
  protocol: [validation=holdout]
  figures:
    stack_two_levels: {roc_auc: 0.9316}
    stack_three_levels: {roc_auc: 0.9278, accuracy: 0.8750}
    random_forest: {roc_auc: 0.9265}

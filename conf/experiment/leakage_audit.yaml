# @package _global_
# What resampling before the split does to a forest's AUC, beside the right order. For any cohort.
defaults:
  - override /dataset: cleveland
  - override /preprocessing: label_zscore

models:
  - random_forest: {grid: null}
validation: {repeats: 1}
decision: {calibration: none, threshold: 0.5}
analyses: [leakage_audit]
save_models: false

published:
  study: B
  source: Enhancing clinically cardiovascular machine learning model for risk prediction via sample
    augmentation, doi:10.3389/fmed.2026.1849464
  note: The published figure is for moving averages at factor 2; ours here is without augmentation.
  audit: true
  figures:
    random_forest: {roc_auc: 0.9887}

# @package _global_
# Study A: CatBoost with SMOTE on the 920 UCI patients.
defaults:
  - override /dataset: uci_as_published
  - override /preprocessing: label_zscore
  - override /augmentation: smote

models:
  - catboost:
      base: catboost_plain
      grid: {iterations: [300, 500, 700], depth: [4, 6, 8], learning_rate: [0.01, 0.05, 0.1]}
search: {metric: accuracy}
validation: {repeats: 1, inner: 3, scoring: pooled}
decision: {calibration: none, threshold: 0.5}
analyses: [characteristics, discrimination, calibration, decision_curve, comparison, centres, subgroups,
           clinical_scores, sample_size, shap, effects, importance]

published:
  study: A
  source: Explainable AI for Coronary Artery Disease Stratification Using Routine Clinical Data
  figures:
    catboost:
      accuracy: [0.8278, 0.8011, 0.8522]
      precision: 0.8467
      recall: 0.8407
      f1: 0.8436
      roc_auc: 0.90
      brier: 0.1252

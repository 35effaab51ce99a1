# @package _global_
# Study A: the severity grades, for which it reports no result.
defaults:
  - override /dataset: uci_severity

dataset: {plain_folds: true}
models:
  - ordinal_logistic
  - logistic
  - catboost:
      base: catboost_plain
      grid: {iterations: [200, 300], depth: [4], learning_rate: [0.02, 0.05]}
validation: {repeats: 1}

published:
  study: A
  source: Explainable AI for Coronary Artery Disease Stratification Using Routine Clinical Data
  protocol: [preprocessing=label_zscore, augmentation=smote, search.metric=accuracy, validation.inner=3,
             decision.calibration=none]
  figures:
    ordinal_logistic: {quadratic_kappa: []}
    catboost: {quadratic_kappa: []}

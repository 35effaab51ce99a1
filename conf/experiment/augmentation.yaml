# @package _global_
# Study B: five regressors as risk scores on augmented Cleveland data, beside SMOTE and no augmentation.
defaults:
  - override /dataset: cleveland
  - override /preprocessing: label_zscore
  - override /augmentation: moving_average

dataset: {plain_folds: true}
augmentation: {factor: 2}
models:
  - random_forest_regressor
  - svr
  - xgboost_regressor
  - lightgbm_regressor
  - mlp_regressor
  - forest_neighbours:
      base: random_forest_regressor
      label: Forest, neighbours with noise
      augmentation: {label: neighbours with noise, sampler: cadrisk.pipeline.samplers.NeighbourNoise}
  - forest_smote: {base: random_forest_regressor, label: "Forest, SMOTE", augmentation: smote}
  - forest_plain: {base: random_forest_regressor, label: "Forest, no augmentation", augmentation: none}
search: {metric: rmse}
validation: {repeats: 1}
analyses:
  - characteristics
  - describe
  - odds_ratios
  - discrimination
  - calibration
  - decision_curve
  - comparison: {simple: forest_plain}
  - cost
  - shap
  - effects
  - importance
  - pareto

published:
  study: B
  source: Enhancing clinically cardiovascular machine learning model for risk prediction via sample
    augmentation, doi:10.3389/fmed.2026.1849464
  note: The published figures are for factor 2. The study's positive class appears to be the healthy one, so its
    sensitivity stands here as specificity, and its PR-AUC and F scores are not comparable.
  protocol: [validation=holdout]
  figures:
    random_forest_regressor: {roc_auc: 0.9887, brier: 0.0462, accuracy: 0.9615, specificity: 0.9697, recall: 0.9518}

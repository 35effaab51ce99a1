# The defaults are a careful statistician's. An experiment holds only what it changes.
defaults:
  - _self_
  - dataset: uci
  - preprocessing: standard
  - augmentation: none
  - search: grid
  - validation: nested
  - optional experiment: null

seed: 42

# Names of files in models/. The first leads the report. An entry may carry settings: `- svm: {grid: ...}`.
models: [recommended, logistic]
follow_up_models: [recommended, cox]  # take their place if dataset.time is set

# Names of files in analyses/, in the report's order. One that does not apply to the cohort is skipped.
analyses:
  - characteristics
  - case_mix
  - severity
  - discrimination
  - calibration
  - over_time
  - decision_curve
  - rule_out
  - comparison
  - selection
  - points
  - centres
  - subgroups
  - clinical_scores
  - complete_case
  - sample_size
  - stacking
  - hazard_ratios
  - shap
  - effects
  - importance
  - equation

explain: null  # the models to explain: null for the first, all, or a list

search:
  metric: log_loss  # log_loss, brier, roc_auc, accuracy, f1, mae, rmse or r2

validation:
  folds: 5
  repeats: null  # null: nested folds are repeated 3 times under 2,000 patients
  inner: null  # null: the other outer folds serve as inner folds; a number: separate inner folds
  scoring: folds  # pooled: one AUC over all folds, with intervals that leave out the variance from refitting

decision:
  calibration: auto  # none, platt or isotonic; auto is platt for a resampled model
  threshold: youden  # youden, sensitivity, or a fixed risk such as 0.2
  sensitivity: 0.9  # the target of threshold=sensitivity

bootstrap: 2000
save_models: true

engine:
  workers: null  # null: every core this process may use
  cache: true
  cache_gb: 5
  scheduler: null  # a Dask address

published: null

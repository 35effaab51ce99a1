# @package _global_
# Study D, with the arms that tell its three changes apart: the model, the tuning and the features.
defaults:
  - override /dataset: uci_as_published
  - override /preprocessing: engineered

models:
  - gradient_boosting: {label: "Boosting, tuned, engineered"}
  - svm: {label: "SVM, tuned, engineered"}
  - boosting_tuned: {base: gradient_boosting, label: "Boosting, tuned", preprocessing: {derive: null}}
  - boosting_untuned: {base: gradient_boosting, label: Boosting, grid: null, preprocessing: {derive: null}}
  - forest_engineered:
      base: random_forest
      label: Forest, engineered
      grid: null
      params: {n_estimators: 100}
      preprocessing: {impute: mean}
  - baseline:
      base: random_forest
      label: Forest (baseline)
      grid: null
      params: {n_estimators: 100}
      preprocessing: {impute: mean, derive: null}
search: {metric: f1}
validation: {repeats: 1}
decision: {threshold: 0.5}
analyses:
  - characteristics
  - describe
  - discrimination
  - calibration
  - comparison: {simple: baseline}
  - subgroups: {cuts: {age: [40, 60]}}
  - noise: {columns: [chol, trestbps]}
  - errors
  - importance

published:
  study: D
  source: Optimization and Validation of Artificial Intelligence Models in Cardiovascular Disease Diagnosis
  note: The formulas are hard to make out in the published text, and these are our reading of them.
  protocol: [validation=holdout, validation.inner=10]
  figures:
    gradient_boosting: {accuracy: 0.86, f1: 0.84, recall: 0.87}
    baseline: {accuracy: 0.75, f1: 0.73, recall: 0.75}

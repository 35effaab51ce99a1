# @package _global_
# Study C: one small neural network on each feature group: scaled, raw, and without outliers.
defaults:
  - override /dataset: z_alizadeh
  - override /preprocessing: label_minmax

dataset:
  plain_folds: true
  confirm: [Exertional CP]  # constant, but one of the study's 55 inputs
models:
  - all_scaled: {base: mlp_5_6, label: "All, scaled"}
  - demographic_scaled: {base: mlp_5_6, label: "Demographic, scaled", features: demographic}
  - symptoms_scaled: {base: mlp_5_6, label: "Symptoms, scaled", features: symptoms}
  - ecg_scaled: {base: mlp_5_6, label: "ECG, scaled", features: ecg}
  - laboratory_scaled: {base: mlp_5_6, label: "Laboratory, scaled", features: laboratory}
  - all_raw: {base: mlp_5_6, label: "All, raw", preprocessing: {scale: none}}
  - demographic_raw: {base: mlp_5_6, label: "Demographic, raw", features: demographic, preprocessing: {scale: none}}
  - symptoms_raw: {base: mlp_5_6, label: "Symptoms, raw", features: symptoms, preprocessing: {scale: none}}
  - ecg_raw: {base: mlp_5_6, label: "ECG, raw", features: ecg, preprocessing: {scale: none}}
  - laboratory_raw: {base: mlp_5_6, label: "Laboratory, raw", features: laboratory, preprocessing: {scale: none}}
  - demographic_trimmed: {base: mlp_5_6, label: "Demographic, no outliers", features: demographic, preprocessing: {outliers: remove}}
  - symptoms_trimmed: {base: mlp_5_6, label: "Symptoms, no outliers", features: symptoms, preprocessing: {outliers: remove}}
  - laboratory_trimmed: {base: mlp_5_6, label: "Laboratory, no outliers", features: laboratory, preprocessing: {outliers: remove}}
  - logistic: {preprocessing: standard}
explain: [all_scaled, demographic_scaled, symptoms_scaled, ecg_scaled, laboratory_scaled]
validation: {repeats: 1}
decision: {threshold: 0.5}
analyses:
  - characteristics
  - describe
  - discrimination
  - calibration
  - comparison
  - clinical_scores
  - shap: {by: Age, cuts: [58]}
  - lime

published:
  study: C
  source: Jondri, Indwiarti and Puspandari, 2025
  protocol: [validation=holdout]
  figures:
    all_scaled: {roc_auc: 0.92, accuracy: 0.85, macro_f1: 0.83}
    demographic_scaled: {roc_auc: 0.79, accuracy: 0.8, macro_f1: 0.75}
    symptoms_scaled: {roc_auc: 0.91, accuracy: 0.87, macro_f1: 0.83}
    ecg_scaled: {roc_auc: 0.78, accuracy: 0.76, macro_f1: 0.43}
    laboratory_scaled: {roc_auc: 0.69, accuracy: 0.71, macro_f1: 0.67}
    all_raw: {roc_auc: 0.5, accuracy: 0.75, macro_f1: 0.43}
    demographic_raw: {roc_auc: 0.83, accuracy: 0.77, macro_f1: 0.66}
    symptoms_raw: {roc_auc: 0.79, accuracy: 0.75, macro_f1: 0.66}
    ecg_raw: {roc_auc: 0.78, accuracy: 0.76, macro_f1: 0.43}
    laboratory_raw: {roc_auc: 0.55, accuracy: 0.71, macro_f1: 0.5}
    demographic_trimmed: {roc_auc: 0.79, accuracy: 0.7996, macro_f1: 0.76}
    symptoms_trimmed: {roc_auc: 0.76, accuracy: 0.82, macro_f1: 0.76}
    laboratory_trimmed: {roc_auc: 0.73, accuracy: 0.69, macro_f1: 0.64}

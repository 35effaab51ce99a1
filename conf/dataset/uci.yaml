# 920 patients referred for angiography at four centres.
title: UCI heart disease
credit: Janosi, Steinbrunn, Pfisterer and Detrano, doi:10.24432/C52P4X, CC BY 4.0
shipped: heart_disease_uci.csv
target: num
label: CAD
positive: [1, 2, 3, 4]
site: dataset
drop: [id]  # it follows the centre
notes:
  - All were referred for angiography, so disease is far more common than among people with chest pain.
columns:
  age: {label: Age, unit: years, range: [18, 110]}
  sex: {label: Sex, levels: {Female: female, Male: male}}
  cp: {label: Chest pain, levels: [typical angina, atypical angina, non-anginal, asymptomatic]}
  trestbps: {label: Resting blood pressure, unit: mm Hg, range: [60, 260], missing: [0], modifiable: true}
  chol: {label: Cholesterol, unit: mg/dL, range: [50, 800], missing: [0], modifiable: true}
  fbs: {label: Fasting glucose over 120 mg/dL, levels: ["no", "yes"], modifiable: true}
  restecg:
    label: Resting ECG
    levels: {normal: normal, st-t abnormality: ST-T abnormality, lv hypertrophy: LV hypertrophy}
  thalch: {label: Peak heart rate, unit: bpm, range: [40, 230]}
  exang: {label: Exercise angina, levels: ["no", "yes"]}
  oldpeak: {label: ST depression, unit: mm, range: [-5, 10]}
  slope: {label: ST slope, levels: [upsloping, flat, downsloping]}
  ca: {label: Vessels on fluoroscopy, kind: number, range: [0, 3]}
  thal:
    label: Thallium scan
    levels: {normal: normal, fixed defect: fixed defect, reversable defect: reversible defect}
pretest:
  age: age
  male: {sex: Male}
  # The scores have no such class. In this referred cohort it is the one with the most disease.
  typical: {cp: [typical angina, asymptomatic]}
  atypical: {cp: atypical angina}

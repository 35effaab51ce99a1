# 303 patients referred for angiography in Tehran. Downloaded on first use.
title: Z-Alizadeh Sani
credit: Alizadehsani, Roshanzamir and Sani, doi:10.24432/C5Q31T, CC BY 4.0
path: z-alizadeh/Z-Alizadeh sani dataset.xlsx
download:
  url: https://archive.ics.uci.edu/static/public/412/z+alizadeh+sani.zip
  cells: 70bee590dcfc6e0e3ce3e1d710c04045
target: Cath
label: CAD
positive: Cad
notes:
  - All were referred for angiography, so disease is far more common than among people with chest pain.
columns:
  Age: {unit: years, range: [18, 110]}
  Weight: {unit: kg}
  Length: {label: Height, unit: cm}
  Sex: {levels: {Fmale: female, Male: male}}
  BMI: {unit: kg/m², range: [12, 70], modifiable: true}
  DM: {label: Diabetes, levels: ["no", "yes"]}
  HTN: {label: Hypertension, levels: ["no", "yes"]}
  Current Smoker: {label: Current smoker, levels: ["no", "yes"], modifiable: true}
  EX-Smoker: {label: Former smoker, levels: ["no", "yes"]}
  FH: {label: Family history, levels: ["no", "yes"]}
  CRF: {label: Chronic renal failure}
  CVA: {label: Stroke}
  Thyroid Disease: {label: Thyroid disease}
  CHF: {label: Heart failure}
  DLP: {label: Dyslipidaemia}
  BP: {label: Blood pressure, unit: mm Hg, range: [60, 260], modifiable: true}
  PR: {label: Pulse, unit: bpm}
  Edema: {label: Oedema, levels: ["no", "yes"]}
  Weak Peripheral Pulse: {label: Weak peripheral pulse}
  Systolic Murmur: {label: Systolic murmur}
  Diastolic Murmur: {label: Diastolic murmur}
  Typical Chest Pain: {label: Typical chest pain, levels: ["no", "yes"]}
  Dyspnea: {label: Dyspnoea}
  Function Class: {label: Functional class}
  Atypical: {label: Atypical chest pain}
  Nonanginal: {label: Non-anginal chest pain}
  LowTH Ang: {label: Low-threshold angina}
  Q Wave: {label: Q wave, levels: ["no", "yes"]}
  St Elevation: {label: ST elevation, levels: ["no", "yes"]}
  St Depression: {label: ST depression, levels: ["no", "yes"]}
  Tinversion: {label: T inversion, levels: ["no", "yes"]}
  LVH: {label: LV hypertrophy}
  Poor R Progression: {label: Poor R progression}
  BBB: {label: Bundle branch block, levels: {"N": none, LBBB: left, RBBB: right}}
  FBS: {label: Fasting glucose, unit: mg/dL, range: [30, 800], modifiable: true}
  CR: {label: Creatinine, unit: mg/dL}
  TG: {label: Triglycerides, unit: mg/dL, range: [20, 3000], modifiable: true}
  LDL: {label: LDL cholesterol, unit: mg/dL, range: [15, 500], modifiable: true}
  HDL: {label: HDL cholesterol, unit: mg/dL, range: [10, 150], modifiable: true}
  BUN: {label: Urea nitrogen, unit: mg/dL}
  ESR: {label: Sedimentation rate, unit: mm/h}
  HB: {label: Haemoglobin, unit: g/dL}
  K: {label: Potassium, unit: mEq/L}
  Na: {label: Sodium, unit: mEq/L}
  WBC: {label: White cells, unit: per µL}
  Lymph: {label: Lymphocytes, unit: "%"}
  Neut: {label: Neutrophils, unit: "%"}
  PLT: {label: Platelets, unit: 1000/µL}
  EF-TTE: {label: Ejection fraction, unit: "%"}
  Region RWMA: {label: Regions with abnormal wall motion}
  VHD: {label: Valve disease, levels: {"N": none, mild: mild, Moderate: moderate, Severe: severe}}
groups:
  demographic: [Age, Weight, Length, Sex, BMI, DM, HTN, Current Smoker, EX-Smoker, FH, Obesity, CRF, CVA,
                Airway disease, Thyroid Disease, CHF, DLP]
  symptoms: [BP, PR, Edema, Weak Peripheral Pulse, Lung rales, Systolic Murmur, Diastolic Murmur,
             Typical Chest Pain, Dyspnea, Function Class, Atypical, Nonanginal, Exertional CP, LowTH Ang]
  ecg: [Q Wave, St Elevation, St Depression, Tinversion, LVH, Poor R Progression, BBB]
  laboratory: [FBS, CR, TG, LDL, HDL, BUN, ESR, HB, K, Na, WBC, Lymph, Neut, PLT, EF-TTE, Region RWMA, VHD]
pretest:
  age: Age
  male: {Sex: Male}
  typical: {Typical Chest Pain: "yes"}
  atypical: {Atypical: "yes"}
  diabetes: {DM: "yes"}
  hypertension: {HTN: "yes"}
  dyslipidaemia: {DLP: "yes"}
  smoking: {Current Smoker: "yes", EX-Smoker: "yes"}
  family_history: {FH: "yes"}
  non_anginal: {Nonanginal: "yes"}
  dyspnoea: {Dyspnea: "yes"}

# The UCI table as the studies used it: zeros taken for measurements, and plain folds.
defaults: [uci, _self_]
plain_folds: true
columns:
  trestbps: {missing: [], range: null}
  chol: {missing: [], range: null}
notes:
  - All were referred for angiography, so disease is far more common than among people with chest pain.
  - As in the published study, a cholesterol or blood pressure of 0 is used as a number, although it means
    "not measured". Such zeros mark two of the centres.

# Penalised logistic regression with a restricted cubic spline for each continuous predictor.
defaults: [logistic, _self_]
label: Spline logistic regression
preprocessing: {splines: true}

# LightGBM regressing the 0/1 outcome.
defaults: [lightgbm, _self_]
label: LightGBM regressor
estimator: lightgbm.LGBMRegressor

# XGBoost regressing the 0/1 outcome.
defaults: [xgboost, _self_]
label: XGBoost regressor
estimator: xgboost.XGBRegressor

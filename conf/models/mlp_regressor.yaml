# Neural network regressing the 0/1 outcome.
defaults: [mlp, _self_]
label: Neural network regressor
estimator: sklearn.neural_network.MLPRegressor

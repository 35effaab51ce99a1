# Study C's network, with hidden layers of 5 and 6 units and its own seed.
label: Neural network (5, 6)
estimator: sklearn.neural_network.MLPClassifier
params: {hidden_layer_sizes: [5, 6], random_state: 5, learning_rate_init: 0.01, max_iter: 4000, tol: 1.0e-8}

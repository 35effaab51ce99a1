# A small neural network.
label: Neural network
estimator: sklearn.neural_network.MLPClassifier
params: {hidden_layer_sizes: [16], alpha: 1, learning_rate_init: 0.01, max_iter: 1000}
grid:
  alpha: [0.1, 1, 10]

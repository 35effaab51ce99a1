# Nearest neighbours. The saved model keeps rows.
label: k-nearest neighbours
estimator: sklearn.neighbors.KNeighborsClassifier
max_rows: 50000
params: {n_neighbors: 15, algorithm: brute}
grid:
  n_neighbors: [5, 11, 21, 31]
  weights: [uniform, distance]

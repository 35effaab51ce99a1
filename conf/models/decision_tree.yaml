# One tree.
label: Decision tree
estimator: sklearn.tree.DecisionTreeClassifier
grid:
  max_depth: [3, 5, 8]
  min_samples_leaf: [5, 10, 20]

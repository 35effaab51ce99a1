# Least squares on the class labels.
label: Ridge classifier
estimator: sklearn.linear_model.RidgeClassifier
grid:
  alpha: [1, 10, 100]

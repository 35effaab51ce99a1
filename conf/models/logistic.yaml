# Logistic regression with a ridge penalty; multinomial for grades.
label: Logistic regression
estimator: sklearn.linear_model.LogisticRegression
params: {max_iter: 2000}
grid:
  C: [0.01, 0.03, 0.1, 0.3, 1, 3, 10]

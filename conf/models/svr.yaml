# Support vector regression of the 0/1 outcome. The saved model keeps rows.
label: Support vector regressor
estimator: sklearn.svm.SVR
max_rows: 20000
grid:
  C: [0.1, 1, 10]
  gamma: [0.01, 0.1]

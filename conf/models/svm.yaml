# A support vector machine. Its margins always get Platt scaling. The saved model keeps rows.
label: Support vector machine
estimator: sklearn.svm.SVC
max_rows: 20000
grid:
  C: [0.1, 1, 10]
  gamma: [0.01, 0.03, 0.1]

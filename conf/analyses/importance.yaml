# Permutation, Gini and SHAP importance and mutual information, in one table.
patients: 1000
top: 20
shuffles: 5

# SHAP values of held-out patients, from their own fold's model.
patients: 1000
top: 12
by: null  # a column to split the ranking by
cuts: []  # where to cut it, if it is numeric

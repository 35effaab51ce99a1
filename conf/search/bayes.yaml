# Optuna's TPE, between the lowest and highest value of each grid axis.
method: bayes
trials: 20

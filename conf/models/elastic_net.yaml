# The lasso with a ridge penalty beside it, which keeps correlated predictors together.
defaults: [lasso, _self_]
label: Elastic net
params: {l1_ratio: 0.5}

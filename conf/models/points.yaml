# A score to add up by hand: a few predictors, round cut points, whole points and a table of risks.
label: Points score
estimator: cadrisk.pipeline.total.TotalOfPoints
max_predictors: 8
grid:
  shrinkage: [1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.35, 0.2]

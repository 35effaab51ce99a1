# Severity grades 0, 1, 2 and 3+ at the three UCI centres that recorded them.
defaults: [uci, _self_]
title: UCI heart disease, by severity
positive: []
grades: [0, 1, 2, [3, 4]]
where: {dataset: [Cleveland, Switzerland, VA Long Beach]}
notes:
  - All were referred for angiography, so disease is far more common than among people with chest pain.
  - Hungary is left out. Its outcome in the UCI table is only 0 or 1, which is not a severity grade.

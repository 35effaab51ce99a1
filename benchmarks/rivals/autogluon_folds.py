"""AutoGluon's best_quality preset, neural networks included, on given folds and one core.

Usage: autogluon_folds.py TABLE.csv SECONDS RISKS.npy
TABLE has the predictors, `outcome` and `fold`. SECONDS is the budget of each fold.
"""

import sys
import tempfile

import numpy as np
import pandas as pd
from autogluon.tabular import TabularPredictor

table = pd.read_csv(sys.argv[1])
folds = table.pop("fold")
risks = np.empty(len(table))
for fold in folds.unique():
    held_out = folds == fold
    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor("outcome", eval_metric="log_loss", path=folder, verbosity=0)
        predictor.fit(table[~held_out], presets="best_quality", time_limit=int(sys.argv[2]), num_cpus=1)
        risks[held_out] = predictor.predict_proba(table[held_out])[1]
np.save(sys.argv[3], risks)

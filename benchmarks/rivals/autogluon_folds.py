"""AutoGluon on given folds: 5-fold bagging, no neural networks.

Usage: autogluon_folds.py TABLE.csv FOLDS.csv OUT.csv
TABLE has the predictors and `outcome`; FOLDS has one column of fold numbers per split.
"""

import sys
import tempfile
import time

import pandas as pd
from autogluon.tabular import TabularPredictor

table, folds = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2])
parts = []
for split in folds:
    for fold in sorted(folds[split].unique()):
        held_out = folds[split] == fold
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            predictor = TabularPredictor("outcome", eval_metric="log_loss", path=folder, verbosity=0)
            predictor.fit(table[~held_out], num_bag_folds=5, excluded_model_types=["NN_TORCH", "FASTAI"])
            risk = predictor.predict_proba(table[held_out])[1]
        seconds = time.perf_counter() - start
        parts.append(pd.DataFrame({"split": split, "fold": fold, "risk": risk, "seconds": seconds}))
pd.concat(parts).to_csv(sys.argv[3], index_label="row")

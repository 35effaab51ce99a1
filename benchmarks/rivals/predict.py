"""Read, predict_proba, write. Usage: python -m rivals.predict MODEL.joblib TABLE.csv OUT.csv"""

import sys

import joblib
import pandas as pd

from rivals.uci import encode

table = pd.read_csv(sys.argv[2])
table["risk"] = joblib.load(sys.argv[1]).predict_proba(encode(table))[:, 1]
table.to_csv(sys.argv[3], index=False)

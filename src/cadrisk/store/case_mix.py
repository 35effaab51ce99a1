"""A cohort's means and spreads, which a later validation sets its own patients beside."""

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.privacy import FEW_PATIENTS

FILE = "case_mix.csv"


def case_mix(cohort: Cohort) -> pd.DataFrame:
    """A row for each number, each level, and the outcome. `level` is its position, or -1 for a number."""
    rows = []
    for column, values in zip(cohort.columns, cohort.X.T, strict=True):
        known = values[~np.isnan(values)]
        gaps = 1 - len(known) / len(values)
        if not column.levels:
            rows.append((column.name, -1, *_moments(known), gaps))
        first = 1 if len(column.levels) == 2 else 0  # of two levels, one says it all
        rows += [
            (column.name, level, *_moments(known == level), gaps)
            for level in range(first, len(column.levels))
        ]
    share = cohort.observed.prevalence(np.arange(len(cohort)))
    rows.append(("", -1, share, np.sqrt(share * (1 - share)), 0.0))
    return pd.DataFrame(rows, columns=["predictor", "level", "mean", "sd", "missing"])


def _moments(values: Array) -> tuple[float, float]:
    if len(values) < FEW_PATIENTS:
        return np.nan, np.nan
    return values.mean(), values.std(ddof=values.dtype != bool)

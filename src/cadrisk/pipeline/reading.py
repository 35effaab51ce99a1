"""The first step of a saved model: raw columns in, the cohort's numbers out."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.reading.table import from_frame


class ReadColumns(TransformerMixin, BaseEstimator):
    """Takes a DataFrame with the predictors in any order. `columns` is the schema, as JSON."""

    def __init__(self, columns: Sequence[dict[str, Any]]) -> None:
        self.columns = columns

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        return self

    def transform(self, X: pd.DataFrame) -> Array:
        columns = [Column.from_json(stored) for stored in self.columns]
        table = from_frame(
            X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, columns=[c.name for c in columns])
        )
        return np.column_stack([c.encode(table, table.require(c.name, "a predictor"))[0] for c in columns])

    def __sklearn_is_fitted__(self) -> bool:
        return True

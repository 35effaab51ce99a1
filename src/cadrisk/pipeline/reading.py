"""The first step of a saved model: raw columns in, the cohort's numbers out."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.columns.scoring import NO_RISK, read_predictors
from cadrisk.errors import UserError
from cadrisk.reading.table import from_frame


class ReadColumns(TransformerMixin, BaseEstimator):
    """Takes a DataFrame with the predictors in any order. `columns` is the schema, as JSON.

    It has no flags to give, so it raises `UserError` wherever `cadrisk.predict` would give no risk.
    """

    def __init__(self, columns: Sequence[dict[str, Any]]) -> None:
        self.columns = columns

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        return self

    def transform(self, X: pd.DataFrame) -> Array:
        if not isinstance(X, pd.DataFrame):
            X = pd.DataFrame(X, columns=self.get_feature_names_out())
        table = from_frame(X)
        columns = [Column.from_json(stored) for stored in self.columns]
        predictors = read_predictors(table, columns).unless_refused()
        if predictors.blank.any():
            raise UserError(f"{table.source}, row {table.lines[predictors.blank][0]}: {NO_RISK}.")
        return predictors.X

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array([stored["name"] for stored in self.columns], object)

    def __sklearn_is_fitted__(self) -> bool:
        return True

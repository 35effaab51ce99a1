"""Boosters in their libraries' own file formats, which those libraries promise to keep reading."""

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cadrisk.arrays import Array, to_risks
from cadrisk.model.links import Link
from cadrisk.model.predictors.lightgbm_text import has_usual_link, read_trees
from cadrisk.model.predictors.predictor import Contributions, Predictor
from cadrisk.model.predictors.trees import Trees
from cadrisk.threads import allowed_threads

# Up to this many rows are scored by LightGBM's plain trees before the library has imported scikit-learn.
_FEW_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Booster(Predictor):
    file: bytes
    classifies: bool

    def output(self, Z: Array) -> Array:
        predicted = np.asarray(self._predict(Z), float).reshape(len(Z), -1)
        return predicted if predicted.shape[1] == 1 else to_risks(predicted)

    def contributions(self, Z: Array, centre: Array) -> Contributions:
        terms = np.asarray(self._shap(Z), float).reshape(len(Z), -1, Z.shape[1] + 1)
        link: Link = "identity"
        if self.classifies:
            link = "logistic" if terms.shape[1] == 1 else "softmax"
        return Contributions(terms[..., :-1], terms[..., -1], link)

    def _predict(self, Z: Array) -> Array:
        """Each class's probability, only the second's if there are two, or a score."""
        raise NotImplementedError

    def _shap(self, Z: Array) -> Array:
        """Each column's SHAP value, and then the base value."""
        raise NotImplementedError


class CatBoost(Booster):
    @cached_property
    def live(self) -> Any:
        import catboost

        return catboost.CatBoost().load_model(blob=self.file)

    def _predict(self, Z: Array) -> Array:
        kind = "Probability" if self.classifies else "RawFormulaVal"
        return self.live.predict(Z, prediction_type=kind, thread_count=allowed_threads())

    def _shap(self, Z: Array) -> Array:
        from catboost import Pool

        threads = allowed_threads()
        rows = Pool(Z, thread_count=threads)
        return self.live.get_feature_importance(rows, type="ShapValues", thread_count=threads)


# The other two stay on one thread: OpenMP's waiting threads spin, and slow down the workers beside them.


class XGBoost(Booster):
    @cached_property
    def live(self) -> Any:
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.file))

    def _predict(self, Z: Array) -> Array:
        return self.live.inplace_predict(Z)

    def _shap(self, Z: Array) -> Array:
        from xgboost import DMatrix

        return self.live.predict(DMatrix(Z, nthread=1), pred_contribs=True)


class LightGBM(Booster):
    @cached_property
    def live(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.file.decode())

    @cached_property
    def trees(self) -> Trees | None:
        return read_trees(self.file.decode(), classifies=self.classifies)

    def output(self, Z: Array) -> Array:
        spares_import = "lightgbm" not in sys.modules and 0 < len(Z) <= _FEW_ROWS
        if spares_import and np.isfinite(Z).all() and has_usual_link(self.file.decode()) and self.trees:
            return self.trees.output(Z)
        return super().output(Z)

    def _predict(self, Z: Array) -> Array:
        return self.live.predict(Z, num_threads=1)

    def _shap(self, Z: Array) -> Array:
        return self.live.predict(Z, pred_contrib=True, num_threads=1)

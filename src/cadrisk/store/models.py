"""Saved models: skops in place of pickle, a schema beside each, and a check on every load."""

import hashlib
import json
import sys
import warnings
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from imblearn.pipeline import Pipeline

from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.outcome import Outcome
from cadrisk.columns.column import Column
from cadrisk.errors import UserError, suggestion
from cadrisk.pipeline.models import RiskModel, Stack
from cadrisk.pipeline.reading import ReadColumns
from cadrisk.store import FORMAT
from cadrisk.store.runs import Run

_TRUSTED = {
    "cadrisk.pipeline": (
        "decision.Decision formulas.Derive funnel.FunnelMLP learners.Average learners.OrdinalLogistic "
        "models.RiskModel models.Stack preprocess.Expand preprocess.Fill "
        "preprocess.Scale reading.ReadColumns "
        "samplers.DropOutliers samplers.MixedSMOTE samplers.MovingAverage samplers.NeighbourNoise"
    ),
    "catboost.core": "CatBoostClassifier CatBoostRegressor",
    "collections": "OrderedDict defaultdict",
    "imblearn": "over_sampling._smote.base.SMOTE pipeline.Pipeline",
    "lightgbm": "basic.Booster sklearn.LGBMClassifier sklearn.LGBMRegressor",
    "numpy": "dtype",
    "sklearn": (
        "ensemble._hist_gradient_boosting.predictor.TreePredictor metrics._dist_metrics.EuclideanDistance64 "
        "neighbors._kd_tree.KDTree neural_network._stochastic_optimizers.AdamOptimizer "
        "neural_network._stochastic_optimizers.SGDOptimizer tree._tree.Tree"
    ),
    "xgboost.sklearn": "XGBClassifier XGBRegressor",
}
TRUSTED = [f"{package}.{name}" for package, names in _TRUSTED.items() for name in names.split()]
SYNTHETIC_ROWS = 64


@dataclass(frozen=True)
class SavedModel:
    name: str
    label: str
    pipeline: Pipeline
    columns: tuple[Column, ...]
    outcome: Outcome
    synthetic: Array  # rows of no patient, with the cohort's marginal distributions

    @property
    def model(self) -> RiskModel:
        return self.pipeline.steps[-1][1]


def _skops() -> Any:
    """On import skops walks through scikit-learn, which would load PyTorch and Dask if they are installed."""
    adapters = {
        f"sklearn.externals.array_api_compat.{name}" for name in ("torch", "dask")
    } - sys.modules.keys()
    sys.modules.update(dict.fromkeys(adapters))  # type: ignore[arg-type]
    try:
        import skops.io
    finally:
        for name in adapters:
            del sys.modules[name]
    return skops.io


def estimators_in(estimator: Any) -> Iterator[Any]:
    if isinstance(estimator, Stack):
        yield from (leaf for level in estimator.levels_ for member in level for leaf in estimators_in(member))
    else:
        yield estimator.steps[-1][1]


def keeps_rows(model: RiskModel) -> bool:
    return any(
        hasattr(e, "support_vectors_") or hasattr(e, "n_samples_fit_")
        for e in estimators_in(model.estimator_)
    )


def _xgboosts(model: RiskModel) -> list[Any]:
    return [e for e in estimators_in(model.estimator_) if type(e).__module__.startswith("xgboost")]


def _synthetic_rows(X: Array) -> Array:
    """Each column's quantiles, shuffled apart from the others'."""
    quantiles = np.sort(X, axis=0)[((np.arange(SYNTHETIC_ROWS) + 0.5) / SYNTHETIC_ROWS * len(X)).astype(int)]
    return np.random.default_rng(0).permuted(quantiles, axis=0)


def save_model(folder: Path, name: str, label: str, model: RiskModel, cohort: Cohort) -> None:
    """Uses up `model`: its boosters are left in their stored form."""
    columns, rows = (
        json.loads(json.dumps([asdict(column) for column in cohort.columns])),
        _synthetic_rows(cohort.X),
    )
    check = {"rows": np.where(np.isnan(rows), None, rows).tolist(), "risks": model.risks(rows).tolist()}  # type: ignore[call-overload]
    for booster in _xgboosts(model):
        # CatBoost and LightGBM store their native formats as they are; XGBoost would store a memory snapshot.
        booster._Booster = bytes(booster.get_booster().save_raw("ubj"))
    stored = _skops().dumps(
        Pipeline([("read", ReadColumns(columns)), ("risk", model)]), compression=8, compresslevel=1
    )
    schema = {
        "format_version": FORMAT,
        "label": label,
        "sha256": hashlib.sha256(stored).hexdigest(),
        "outcome": asdict(cohort.outcome),
        "calibration": model.decision_.calibration,
        "threshold": None if cohort.outcome.graded else model.decision_.threshold,
        "keeps_patient_rows": keeps_rows(model),
        "columns": columns,
        "check": check,
    }
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.skops").write_bytes(stored)
    (folder / f"{name}.json").write_text(json.dumps(schema, ensure_ascii=False), "utf-8")


def open_model(run: Run, name: str | None = None) -> SavedModel:
    """The run's first model, unless one is named."""
    if not (saved := run.manifest.get("saved_models")):
        raise UserError(
            f"{run.folder} holds no saved model. Give the folder of one run that saved its models."
        )
    name = name or saved[0]
    if name not in saved:
        raise UserError(f"{run.folder} has no model '{name}'. {suggestion(name, saved)}")
    path = run.folder / "models" / f"{name}.skops"
    try:
        with warnings.catch_warnings(action="ignore"):  # other library versions are judged by the check rows
            return _load(name, path)
    except Exception as error:  # a damaged archive can fail anywhere in any library
        reason = " ".join(str(error).split())[:200]
        raise UserError(
            f"The saved model {path} is damaged or cannot be used here ({reason}). Restore it, install the "
            "versions in manifest.json, or run the study again."
        ) from error


def _load(name: str, path: Path) -> SavedModel:
    schema, stored = json.loads(path.with_suffix(".json").read_text("utf-8")), path.read_bytes()
    if hashlib.sha256(stored).hexdigest() != schema["sha256"]:
        raise ValueError("its checksum does not match")
    pipeline = _skops().loads(stored, trusted=TRUSTED)
    reader, model = (step for _, step in pipeline.steps)
    for booster in _xgboosts(model):
        from xgboost import Booster

        booster._Booster = Booster(model_file=bytearray(booster._Booster))
    rows = np.array(schema["check"]["rows"], float)
    if reader.columns != schema["columns"]:
        raise ValueError("its schema was changed")
    if not np.allclose(model.risks(rows), schema["check"]["risks"], rtol=0, atol=1e-6):
        raise ValueError("it no longer gives its check rows their risks")
    own = schema["outcome"]
    outcome = Outcome(own["column"], own["label"], tuple(map(tuple, own["classes"])), tuple(own["names"]))
    columns = tuple(map(Column.from_json, reader.columns))
    return SavedModel(name, schema["label"], pipeline, columns, outcome, rows)

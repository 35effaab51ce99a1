"""An evaluation as plain tables: each prediction, what each fold chose, and the spread over folds."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.engine.training import Fold
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.evaluation.study import Study
from cadrisk.outcomes.observed import Observed
from cadrisk.stats.metrics import find_metric
from cadrisk.stats.sample import Predicted


def predictions_table(evaluation: Evaluation) -> pd.DataFrame:
    cohort = evaluation.cohort
    frames = []
    for model, repeats in evaluation.predictions.items():
        for repeat, predicted in enumerate(repeats):
            columns = {
                "row": cohort.rows[predicted.rows],
                "model": model,
                "repeat": repeat,
                "fold": predicted.fold,
            }
            columns |= evaluation.observed.outcome_columns(predicted.rows)
            columns |= cohort.observed.risk_columns(predicted.risks)
            frames.append(pd.DataFrame(columns))
    return pd.concat(frames)


def fold_values(metrics: Sequence[str], observed: Observed, repeats: Sequence[Predicted]) -> Array:
    """Each metric in each fold of each repeat, by (metric, fold)."""
    samples = [observed.sample(fold) for repeat in repeats for fold in repeat.by_fold()]
    return np.array([[find_metric(metric).formula(sample)[0] for sample in samples] for metric in metrics])


def spread_table(evaluation: Evaluation) -> pd.DataFrame:
    frames = []
    for model, metrics in evaluation.metrics.groupby("model", sort=False)["metric"]:
        values = pd.DataFrame(fold_values(metrics, evaluation.observed, evaluation.predictions[model]).T)
        spread = {"folds": values.count(), "mean": values.mean(), "sd": values.std()}
        spread |= {"min": values.min(), "max": values.max()}
        frames.append(pd.DataFrame({"model": model, "metric": metrics.to_numpy(), **spread}))
    return pd.concat(frames)


def folds_table(study: Study) -> pd.DataFrame:
    """One row for each model in each fold, and one for its final fit."""
    return pd.DataFrame(
        _fold_row(model, fold, study.cohort.y)
        for model, folds in study.folds.items()
        for fold in [*folds, study.final[model]]
    )


def _fold_row(model: str, fold: Fold, y: Array) -> dict[str, Any]:
    split = fold.split
    learners = list(fold.trained.learners())
    chosen: dict[str, Any] = {} if fold.model == model else {"model": fold.model}
    for path, params, _ in learners:
        chosen |= {f"{path}.{name}".lstrip("."): value for name, value in params.items()}
    _, _, first_result = learners[0]
    return {
        "model": model,
        "repeat": split.repeat,
        "fold": split.fold if len(split.test) else "final",
        "held_out": split.name,
        "train_rows": len(split.train),
        "test_rows": len(split.test),
        "classes_before": json.dumps(np.bincount(y[split.train]).tolist()),
        "classes_after": json.dumps(first_result.counts),
        "calibration": fold.decision.calibration,
        "threshold": fold.decision.threshold,
        "parameters": json.dumps(chosen),
    }

"""An evaluation as plain tables: each prediction, what each fold chose, and the spread over folds."""

import json
from typing import Any

import numpy as np
import pandas as pd

from cadrisk.arrays import Array, grade_columns
from cadrisk.evaluation.evaluation import Development, Evaluation
from cadrisk.stats.metrics import find_metric
from cadrisk.stats.sample import Predicted, Sample


def predictions_table(evaluation: Evaluation) -> pd.DataFrame:
    cohort = evaluation.cohort
    return pd.concat(
        pd.DataFrame(
            {"row": cohort.rows[p.rows], "model": model, "repeat": repeat, "fold": p.fold}
            | {"outcome": cohort.y[p.rows], "risk": p.risks[:, 0], **grade_columns(p.risks)}
        )
        for model, repeats in evaluation.predictions.items()
        for repeat, p in enumerate(repeats)
    )


def fold_values(metric: str, y: Array, repeats: list[Predicted]) -> Array:
    """A metric in each fold of each repeat."""
    folds = [repeat.take(repeat.fold == fold) for repeat in repeats for fold in np.unique(repeat.fold)]
    formula = find_metric(metric).formula
    return np.array([formula(Sample(y[p.rows], p, np.ones((len(p.rows), 1))))[0] for p in folds])


def spread_table(evaluation: Evaluation) -> pd.DataFrame:
    rows = []
    for model, metric in evaluation.metrics[["model", "metric"]].to_numpy():
        values = pd.Series(fold_values(metric, evaluation.cohort.y, evaluation.predictions[model])).dropna()
        rows.append((model, metric, len(values), values.mean(), values.std(), values.min(), values.max()))
    return pd.DataFrame(rows, columns=["model", "metric", "folds", "mean", "sd", "min", "max"])


def folds_table(development: Development) -> pd.DataFrame:
    """One row for each model in each fold, and one for its final fit."""
    rows, engine = [], development.assessor.developer.engine
    for model, folds in development.folds.items():
        for fold in [*folds, development.final[model]]:
            split, parts = fold.split, list(fold.developed.parts())
            chosen: dict[str, Any] = {} if fold.model == model else {"model": fold.model}
            chosen |= {f"{path}.{k}".lstrip("."): v for path, _, params in parts for k, v in params.items()}
            rows.append(
                {
                    "model": model,
                    "repeat": split.repeat,
                    "fold": split.fold if len(split.test) else "final",
                    "held_out": split.name,
                    "train_rows": len(split.train),
                    "test_rows": len(split.test),
                    "classes_before": json.dumps(np.bincount(development.cohort.y[split.train]).tolist()),
                    "classes_after": json.dumps(engine.result(parts[0][1]).counts),
                    "calibration": fold.decision.calibration,
                    "threshold": fold.decision.threshold,
                    "parameters": json.dumps(chosen),
                }
            )
    return pd.DataFrame(rows)

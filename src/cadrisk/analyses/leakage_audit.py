"""Resampling before the split, beside the right order. The wrong figures exist only in this section."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from cadrisk.analyses.common.section import Exhibit, Section, interval
from cadrisk.config.schema import AugmentationConfig
from cadrisk.engine.fits import Data
from cadrisk.evaluation.assess import out_of_fold
from cadrisk.evaluation.evaluation import Development
from cadrisk.folds.schemes import random_scheme
from cadrisk.pipeline.build import make_sampler
from cadrisk.pipeline.preprocess import Fill
from cadrisk.plots.drawing import BLUE, GREY, RED, legend, name_rows, single
from cadrisk.stats.bootstrap import Bootstrap
from cadrisk.stats.metrics import BINARY

RIGHT, WRONG = "split, then resample", "resample, then split (INFLATED)"


def analyse(evaluation: Development, factors: list[Annotated[int, Field(ge=1, le=10)]]) -> Section:
    cohort, config = evaluation.cohort, evaluation.config
    arms = [
        AugmentationConfig(),
        AugmentationConfig(label="SMOTE", sampler="cadrisk.pipeline.samplers.MixedSMOTE"),
    ]
    arms += [
        AugmentationConfig(
            label=f"{label}, {k}×", sampler=f"cadrisk.pipeline.samplers.{name}", params={"factor": k}
        )
        for label, name in [("Moving averages", "MovingAverage"), ("Neighbours with noise", "NeighbourNoise")]
        for k in factors
    ]
    validation = config.validation.model_copy(update={"scheme": "nested", "repeats": 1})

    def auc(data: Data, patient: np.ndarray, augmentation: AugmentationConfig) -> dict[str, float]:
        splits = random_scheme(validation, data.y, patient, config.seed).outer
        repeats = out_of_fold(
            evaluation.develop_again(evaluation.primary, data, splits, augmentation=augmentation)
        )
        bootstrap = Bootstrap(data.y, patient, np.arange(len(patient)), config.bootstrap, config.seed)
        return interval(
            "roc_auc", bootstrap.estimate(lambda s: BINARY["roc_auc"].formula(s.cuts[0]), repeats).table[0]
        )

    rows = []
    for arm in arms:
        name = arm.label if arm.active else "No resampling"
        rows.append({"resampling": name, "order": RIGHT} | auc(Data(cohort.X, cohort.y), cohort.patient, arm))
        if arm.active:
            leaked = _resample_everyone(evaluation, arm)
            # New rows pass for new patients: that is the mistake.
            patient = np.r_[cohort.patient, cohort.patients + np.arange(len(leaked.y) - len(cohort))]
            rows.append({"resampling": name, "order": WRONG} | auc(leaked, patient, AugmentationConfig()))
    table = pd.DataFrame(rows)
    best = table.groupby("order")["roc_auc"].max()
    summary = (
        f"Resampling before the split, which leaks, inflates the AUC to as much as {best[WRONG]:.3f}. "
        f"In the right order the same methods reach at most {best[RIGHT]:.3f}."
    )
    text = [
        "When rows are resampled before the split, blends of a test "
        "patient end up in the training set. The figures "
        "marked INFLATED are wrong by design. Do not report them as "
        "performance; no other file of this run holds them."
    ]
    published = (
        config.published.figures.get(evaluation.primary, {}).get("roc_auc") if config.published else None
    )
    caption = f"{evaluation.labels[evaluation.primary]}: cross-validated AUC in both orders."
    table = table.assign(published=published[0]) if published else table
    return Section(
        "Leakage audit", text, [Exhibit("leakage_audit", caption, table, _draw, True)], summary=[summary]
    )


def _resample_everyone(evaluation: Development, augmentation: AugmentationConfig) -> Data:
    cohort = evaluation.cohort
    numeric = tuple(at for at, column in enumerate(cohort.columns) if not column.levels)
    X = Fill(tuple(at for at in range(len(cohort.columns)) if at not in numeric)).fit_transform(cohort.X)
    spread = np.where(np.isin(np.arange(X.shape[1]), numeric) & (X.std(axis=0) > 0), X.std(axis=0), 1)
    X, y = make_sampler(augmentation, numeric, evaluation.config.seed).fit_resample(X / spread, cohort.y)
    return Data(X * spread, y)


def _draw(figure: Any, table: pd.DataFrame) -> None:
    names = list(dict.fromkeys(table["resampling"]))
    axes = single(figure, 1 + 0.36 * len(names))
    for order, colour, marker, shift in [(RIGHT, BLUE, "o", -0.15), (WRONG, RED, "X", 0.15)]:
        part = table[table["order"] == order]
        y = [names.index(name) + shift for name in part["resampling"]]
        axes.hlines(y, part["roc_auc_low"], part["roc_auc_high"], color=colour)
        axes.scatter(part["roc_auc"], y, 26, colour, marker=marker, label=order, zorder=3)
    if "published" in table:
        axes.axvline(table["published"].iloc[0], color=GREY, linestyle="--", label="published")
    name_rows(axes, names)
    axes.set_xlabel("ROC-AUC")
    legend(axes)

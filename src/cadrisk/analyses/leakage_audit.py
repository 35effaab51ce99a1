"""Resampling before the split, beside the right order. The wrong figures exist only in this section."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from cadrisk.analyses.common.section import Exhibit, Section, interval
from cadrisk.arrays import Array
from cadrisk.config.schema import AugmentationConfig
from cadrisk.engine.fits import Data
from cadrisk.evaluation.folds import out_of_fold
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import Study
from cadrisk.folds.schemes import random_scheme
from cadrisk.pipeline.build import resampling
from cadrisk.pipeline.samplers import MOST_FACTOR
from cadrisk.pipeline.steps import Fill
from cadrisk.plots.drawing import BLUE, GREY, RED, legend, name_rows, single
from cadrisk.stats.bootstrap import Bootstrap
from cadrisk.stats.metrics import BINARY

RIGHT = "split, then resample"
WRONG = "resample, then split (INFLATED)"
_NONE = AugmentationConfig(label="No resampling")
_SAMPLERS = "cadrisk.pipeline.samplers"


def analyse(
    study: Study, refitter: Refitter, factors: list[Annotated[int, Field(ge=1, le=MOST_FACTOR)]]
) -> Section | None:
    if not study.observed.takes_new_rows:
        return None
    cohort = study.cohort
    rows = []
    for arm in _arms(factors):
        rows.append(
            {"resampling": arm.label, "order": RIGHT} | _auc(refitter, refitter.data, cohort.patient, arm)
        )
        if arm.active:
            leaked = _resample_everyone(study, arm)
            # New rows pass for new patients: that is the mistake.
            patient = np.r_[cohort.patient, cohort.patients + np.arange(len(leaked.X) - len(cohort))]
            rows.append({"resampling": arm.label, "order": WRONG} | _auc(refitter, leaked, patient, _NONE))
    table = pd.DataFrame(rows)
    if published := study.config.published_figure(study.primary, "roc_auc"):
        table["published"] = published

    best = table.groupby("order")["roc_auc"].max()
    summary = (
        f"Resampling before the split, which leaks, inflates the AUC to as much as {best[WRONG]:.3f}. "
        f"In the right order the same methods reach at most {best[RIGHT]:.3f}."
    )
    text = [
        "When rows are resampled before the split, blends of a test patient end up in the training set. "
        "The figures marked INFLATED are wrong by design. Do not report them as performance; no other file "
        "of this run holds them."
    ]
    caption = f"{study.primary_label}: cross-validated AUC in both orders."
    exhibit = Exhibit("leakage_audit", caption, table, _draw, show_table=True)
    return Section("Leakage audit", text, [exhibit], summary=[summary])


def _arms(factors: list[int]) -> list[AugmentationConfig]:
    arms = [_NONE, AugmentationConfig(label="SMOTE", sampler=f"{_SAMPLERS}.MixedSMOTE")]
    for label, name in [("Moving averages", "MovingAverage"), ("Neighbours with noise", "NeighbourNoise")]:
        arms += [
            AugmentationConfig(
                label=f"{label}, {factor}×", sampler=f"{_SAMPLERS}.{name}", params={"factor": factor}
            )
            for factor in factors
        ]
    return arms


def _auc(
    refitter: Refitter, data: Data, patient: Array, augmentation: AugmentationConfig
) -> dict[str, float]:
    config = refitter.study.config
    validation = config.validation.model_copy(update={"scheme": "nested", "repeats": 1})
    splits = random_scheme(validation, data.observed.y, patient, config.seed).outer
    (predicted,) = out_of_fold(
        refitter.again(refitter.study.primary, splits, data, augmentation=augmentation)
    )
    bootstrap = Bootstrap(patient, predicted.rows, config.bootstrap, config.seed)
    estimates = bootstrap.measure([BINARY["roc_auc"]], [data.observed.yes_no(predicted)])
    return interval("roc_auc", estimates.table[0])


def _resample_everyone(study: Study, augmentation: AugmentationConfig) -> Data:
    cohort = study.cohort
    is_number = np.array([not column.levels for column in cohort.columns])
    X = Fill(tuple(np.flatnonzero(~is_number))).learn(cohort.X, cohort.observed).transform(cohort.X)
    spread = np.where(is_number & (X.std(axis=0) > 0), X.std(axis=0), 1)
    resample = resampling(augmentation, tuple(np.flatnonzero(is_number)), study.config.seed)
    X, observed = resample.apply(X / spread, cohort.observed)
    return Data(X * spread, observed)


def _draw(figure: Any, table: pd.DataFrame) -> None:
    names = list(dict.fromkeys(table["resampling"]))
    axes = single(figure, height=1 + 0.36 * len(names))
    for order, colour, marker, shift in [(RIGHT, BLUE, "o", -0.15), (WRONG, RED, "X", 0.15)]:
        part = table[table["order"] == order]
        y = [names.index(name) + shift for name in part["resampling"]]
        axes.hlines(y, part["roc_auc_low"], part["roc_auc_high"], color=colour)
        axes.scatter(part["roc_auc"], y, s=26, color=colour, marker=marker, label=order, zorder=3)
    if "published" in table:
        axes.axvline(table["published"].iloc[0], color=GREY, linestyle="--", label="published")
    name_rows(axes, names)
    axes.set_xlabel("ROC-AUC")
    legend(axes)

"""The first model developed again without the patients who have missing values."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.section import Exhibit, Section, intervals
from cadrisk.arrays import Array
from cadrisk.engine.fits import FitError
from cadrisk.evaluation.folds import out_of_fold
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import Study
from cadrisk.folds.splits import Split
from cadrisk.stats.sample import Predicted

_METRICS = ("roc_auc", "brier", "calibration_slope", "observed_expected")
_FEWEST_TO_TRAIN_ON = 10  # in a class


def analyse(study: Study, refitter: Refitter) -> Section | None:
    complete = np.isnan(study.cohort.X).sum(axis=1) == 0
    if complete.all():
        return None
    text = [
        f"{complete.sum():,} of {len(complete):,} rows have no missing predictor. They are seldom a random "
        "part."
    ]
    again = _on_complete_rows(study, refitter, complete)
    if again is None:
        text.append("That leaves too few in some fold to develop a model on them alone.")
        return Section("Complete cases", text, [])

    def row(
        developed_on: str, tested_on: str, repeats: list[Predicted], within: Array | None
    ) -> dict[str, object]:
        estimates = study.measure(_METRICS, repeats, within=within)
        return {"developed_on": developed_on, "tested_on": tested_on, **intervals(_METRICS, estimates.table)}

    first_repeat = study.primary_repeats[:1]
    rows = [
        row("all rows", "all rows", first_repeat, within=None),
        row("all rows", "complete rows", first_repeat, within=complete),
        row("complete rows", "complete rows", again, within=complete),
    ]
    caption = f"{study.primary_label}, on the folds of the first repeat."
    exhibit = Exhibit("complete_case", caption, pd.DataFrame(rows))
    return Section("Complete cases", text + which_question(study), [exhibit])


def _on_complete_rows(study: Study, refitter: Refitter, complete: Array) -> list[Predicted] | None:
    def fewest_in_a_class(rows: Array) -> int:
        return np.bincount(study.cohort.y[rows], minlength=study.cohort.classes).min()

    splits = [_only(complete, split) for split in study.scheme.first_repeat]
    inner = [fold for split in splits for fold in split.inner]
    can_train = all(
        fewest_in_a_class(train) >= _FEWEST_TO_TRAIN_ON and fewest_in_a_class(test) for train, test in inner
    )
    if not can_train or not all(len(split.test) for split in splits):
        return None
    try:
        return out_of_fold(refitter.again(study.primary, splits))
    except FitError:  # fewer rows than the model has neighbours, say
        return None


def _only(kept: Array, split: Split) -> Split:
    inner = tuple((train[kept[train]], test[kept[test]]) for train, test in split.inner)
    return replace(
        split, train=split.train[kept[split.train]], test=split.test[kept[split.test]], inner=inner
    )

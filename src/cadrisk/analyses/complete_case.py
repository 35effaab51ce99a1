"""The first model developed again without the patients who have missing values."""

import numpy as np
import pandas as pd

from cadrisk.analyses.common.displays import of_any_grade
from cadrisk.analyses.common.section import Exhibit, Section, intervals
from cadrisk.engine.fits import Data, FitError
from cadrisk.evaluation.assess import out_of_fold
from cadrisk.evaluation.evaluation import Development
from cadrisk.folds.splits import Split

_METRICS = ("roc_auc", "brier", "calibration_slope", "observed_expected")
_FEWEST = 10


def analyse(evaluation: Development) -> Section | None:
    cohort, title = evaluation.cohort, "Complete cases"
    complete = np.isnan(cohort.X).sum(axis=1) == 0
    if complete.all():
        return None
    text = [
        f"{complete.sum():,} of {len(cohort):,} rows have no missing "
        "predictor. They are seldom a random part."
    ]

    def kept(rows: np.ndarray) -> np.ndarray:
        return rows[complete[rows]]

    def fewest(rows: np.ndarray) -> int:
        return np.bincount(cohort.y[rows], minlength=cohort.classes).min()

    splits = [
        Split(kept(s.train), kept(s.test), tuple((kept(a), kept(b)) for a, b in s.inner), s.repeat, s.fold)
        for s in evaluation.scheme.first_repeat
    ]
    too_few = Section(
        title, [*text, "That leaves too few in some fold to develop a model on them alone."], []
    )
    if not all(len(s.test) and fewest(a) >= _FEWEST and fewest(b) for s in splits for a, b in s.inner):
        return too_few
    try:
        again = out_of_fold(evaluation.develop_again(evaluation.primary, Data(cohort.X, cohort.y), splits))
    except FitError:  # fewer rows than the model has neighbours, say
        return too_few
    first = evaluation.predictions[evaluation.primary][:1]
    rows = []
    for developed, tested, repeats, within in [
        ("all rows", "all rows", first, None),
        ("all rows", "complete rows", first, complete),
        ("complete rows", "complete rows", again, complete),
    ]:
        found = evaluation.measure(_METRICS, repeats, within)
        measures = intervals(_METRICS, found.table)
        rows.append({"developed_on": developed, "tested_on": tested} | measures)
    caption = f"{evaluation.labels[evaluation.primary]}, on the folds of the first repeat."
    return Section(
        title, text + of_any_grade(evaluation), [Exhibit("complete_case", caption, pd.DataFrame(rows))]
    )

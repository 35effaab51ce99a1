"""What re-estimating the intercept, or the intercept and slope, would do for a model in new patients."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cadrisk.analyses.common.displays import of_any_grade
from cadrisk.analyses.common.section import Exhibit, Section, intervals
from cadrisk.arrays import Array, expit, logit
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.folds.splits import inner_folds
from cadrisk.stats.sample import Sample

_METRICS = ("brier", "ici", "observed_expected")
_UPDATES = {
    "None": lambda sample: (0.0, 1.0),
    "Intercept": lambda sample: (sample.calibration_in_the_large()[0], 1.0),
    "Intercept and slope": lambda sample: sample.recalibration()[0],
}


def analyse(evaluation: Evaluation) -> Section:
    cohort, predicted = evaluation.cohort, evaluation.predictions[evaluation.primary][0]
    sick, risk = (cohort.y[predicted.rows] > 0) * 1, predicted.risks[:, 0]
    if np.bincount(sick, minlength=2).min() < 10:
        return Section(
            "Updating", ["With under 10 patients in a class, there are too few to update the model."], []
        )
    folds = inner_folds(np.arange(len(sick)), sick, cohort.patient[predicted.rows], 5, evaluation.config.seed)
    rows = []
    for name, update in _UPDATES.items():
        updated: Array = np.empty(len(sick))
        for train, test in folds:
            intercept, slope = update(Sample.of(sick[train], risk[train]))
            updated[test] = expit(intercept + slope * logit(risk[test]))
        row = dict(zip(("update", "intercept", "slope"), (name, *update(Sample.of(sick, risk))), strict=True))
        if not np.isnan(updated).any():  # there is no slope when the classes separate
            own = [replace(predicted, risks=updated[:, None])]
            found = evaluation.measure(_METRICS, own).table
            row |= intervals(_METRICS, found)
        rows.append(row)
    text = [
        "The updated log-odds are the intercept plus the slope times "
        "the model's log-odds. Each update is scored "
        "by 5-fold cross-validation, on patients it was not estimated from. The saved model is not changed."
    ]
    exhibit = Exhibit("updating", "Recalibrating the model for these patients.", pd.DataFrame(rows))
    return Section("Updating", text + of_any_grade(evaluation), [exhibit])

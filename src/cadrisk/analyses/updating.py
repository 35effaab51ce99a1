"""What re-estimating the intercept, or the intercept and slope, would do for a model in new patients."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.section import Exhibit, Section, intervals
from cadrisk.arrays import logit
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.folds.splits import inner_folds
from cadrisk.stats.sample import Predicted, Sample

_METRICS = ("brier", "ici", "observed_expected")
_FEWEST = 10  # in a class
_FOLDS = 5

Update = Callable[[Sample], Sequence[float]]  # gives an intercept and a slope
_UPDATES: dict[str, Update] = {
    "None": lambda sample: (0.0, 1.0),
    "Intercept": lambda sample: (sample.calibration_in_the_large()[0], 1.0),
    "Intercept and slope": lambda sample: sample.recalibration()[0],
}


def analyse(evaluation: Evaluation) -> Section:
    (sample,) = evaluation.samples(evaluation.primary_repeats[:1])
    if min(evaluation.observed.counts(sample.predicted.rows)) < _FEWEST:
        text = [f"With under {_FEWEST} patients in a class, there are too few to update the model."]
        return Section("Updating", text, [])
    rows = []
    for name, update in _UPDATES.items():
        intercept, slope = update(sample)
        row = {"update": name, "intercept": intercept, "slope": slope}
        updated = _cross_validated(evaluation, sample, update)
        if not np.isnan(updated.risks).any():  # there is no slope when the classes separate
            row |= intervals(_METRICS, evaluation.measure(_METRICS, [updated]).table)
        rows.append(row)
    text = [
        "The updated log-odds are the intercept plus the slope times the model's log-odds. Each update is "
        f"scored by {_FOLDS}-fold cross-validation, on patients it was not estimated from. The saved model "
        "is not changed."
    ]
    exhibit = Exhibit("updating", "Recalibrating the model for these patients.", pd.DataFrame(rows))
    return Section("Updating", text + which_question(evaluation), [exhibit])


def _cross_validated(evaluation: Evaluation, sample: Sample, update: Update) -> Predicted:
    patient = evaluation.cohort.patient[sample.predicted.rows]
    risks = np.empty((len(patient), 1))
    for train, test in inner_folds(
        np.arange(len(patient)), sample.y, patient, _FOLDS, evaluation.config.seed
    ):
        intercept, slope = update(sample.take(train))
        risks[test, 0] = expit(intercept + slope * logit(sample.risk[test]))
    return replace(sample.predicted, risks=risks)

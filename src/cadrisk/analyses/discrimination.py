"""ROC and precision-recall curves, and the confusion matrix."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_curve

from cadrisk.analyses.common.displays import confusion, which_question
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import Array
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.plots import performance
from cadrisk.stats.sample import Sample

_GRID = np.linspace(0, 1, 501)


def analyse(evaluation: Evaluation) -> Section:
    prevalence = evaluation.observed.prevalence(evaluation.tested)
    exhibits = [
        Exhibit(
            "roc",
            "ROC curves of held-out risks, with the area under each.",
            _curves(evaluation, _sensitivity, area="roc_auc", x="false_positive_rate", y="sensitivity"),
            partial(performance.curves, labels=("1 − specificity", "Sensitivity"), chance=(0, 1)),
        ),
        Exhibit(
            "precision_recall",
            "Precision-recall curves, with average precision. The dashed line is the prevalence.",
            _curves(evaluation, _precision, area="pr_auc", x="sensitivity", y="ppv"),
            partial(
                performance.curves,
                labels=("Sensitivity (recall)", "PPV (precision)"),
                chance=(prevalence, prevalence),
            ),
        ),
    ]
    if evaluation.observed.has_threshold:
        exhibits.append(confusion(evaluation, "calls at its threshold."))
    text = ["Discrimination is how well the risks rank patients with the outcome above those without."]
    return Section("Discrimination", text + which_question(evaluation), exhibits)


def _curves(
    evaluation: Evaluation, curve: Callable[[Sample], Array], *, area: str, x: str, y: str
) -> pd.DataFrame:
    frames = []
    for model, repeats in evaluation.predictions.items():
        mean = np.mean([curve(sample) for sample in evaluation.samples(repeats)], axis=0)
        columns = {
            "model": evaluation.labels[model],
            area: evaluation.point(area, repeats),
            x: _GRID,
            y: mean,
        }
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames)


def _sensitivity(sample: Sample) -> Array:
    false, true, _ = roc_curve(sample.y, sample.risk, sample_weight=sample.weights[:, 0])
    return np.interp(_GRID, false, true)


def _precision(sample: Sample) -> Array:
    precision, recall, _ = precision_recall_curve(sample.y, sample.risk, sample_weight=sample.weights[:, 0])
    return precision[-2::-1][np.searchsorted(recall[-2::-1], _GRID)]

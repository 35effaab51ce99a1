"""Each metric with its name, its direction and its formula."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cadrisk.arrays import Array, or_worse, ratio, to_probabilities
from cadrisk.stats.sample import Sample


@dataclass(frozen=True)
class Metric:
    label: str
    direction: Literal[1, -1, 0]  # higher is better, lower is better, or it has a target
    formula: Callable[[Sample], Array]


def _share(sample: Sample, true: int, axis: Literal["true", "called"]) -> Array:
    counts = sample.confusion
    return ratio(counts[true, true], (counts[true] if axis == "true" else counts[:, true]).sum(axis=0))


def _f_scores(sample: Sample, beta: float = 1) -> Array:
    counts = sample.confusion
    return ratio((1 + beta**2) * np.diagonal(counts).T, beta**2 * counts.sum(axis=1) + counts.sum(axis=0))


def _mcc(sample: Sample) -> Array:
    (tn, fp), (fn, tp) = sample.confusion
    return ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))


def _kappa(sample: Sample) -> Array:
    counts, grades = sample.confusion, np.arange(len(sample.confusion))
    distance = ((grades[:, None] - grades) ** 2)[..., None]
    chance = ratio(counts.sum(axis=1)[:, None] * counts.sum(axis=0), sample.total)
    return 1 - ratio((distance * counts).sum(axis=(0, 1)), (distance * chance).sum(axis=(0, 1)))


def _squared_error(sample: Sample) -> Array:
    risks = sample.predicted.risks
    return sample.mean(((risks - or_worse(sample.y, risks.shape[1] + 1)) ** 2).mean(axis=1))


def _log_loss(sample: Sample) -> Array:
    given = to_probabilities(sample.predicted.risks)[np.arange(len(sample.y)), sample.y]
    return sample.mean(-np.log(given.clip(np.finfo(float).eps)))


def _variance(sample: Sample) -> Array:
    return sample.mean(sample.y**2) - sample.mean(sample.y) ** 2


def _residual(sample: Sample) -> Array:
    score = sample.predicted.score
    return sample.y - (sample.predicted.risks.sum(axis=1) if score is None else score)


def _ici(sample: Sample) -> Array:
    distance = np.abs(sample.calibration_curve(sample.risk) - sample.risk[:, None])
    return ratio(np.einsum("ij,ij->j", distance, sample.weights), sample.total)


def net_benefit(sample: Sample, thresholds: Array) -> Array:
    odds = (thresholds / (1 - thresholds))[:, None]
    return ratio(sample.at_or_above(1, thresholds) - sample.at_or_above(0, thresholds) * odds, sample.total)


_EITHER = {
    "accuracy": Metric("Accuracy", 1, lambda s: ratio(np.trace(s.confusion), s.total)),
    "macro_f1": Metric("Macro F1", 1, lambda s: np.nan_to_num(_f_scores(s)).mean(axis=0)),
    "log_loss": Metric("Log loss", -1, _log_loss),
}
BINARY = {
    "roc_auc": Metric("ROC-AUC", 1, lambda s: ratio(*s.concordance())),
    "pr_auc": Metric("PR-AUC", 1, Sample.average_precision),
    "brier": Metric("Brier score", -1, _squared_error),
    "scaled_brier": Metric("Scaled Brier score", 1, lambda s: 1 - ratio(_squared_error(s), _variance(s))),
    "calibration_slope": Metric("Calibration slope", 0, lambda s: s.recalibration()[:, 1]),
    "calibration_intercept": Metric("Calibration intercept", 0, Sample.calibration_in_the_large),
    "observed_expected": Metric("Observed:expected", 0, lambda s: ratio(s.mean(s.y), s.mean(s.risk))),
    "ici": Metric("ICI", -1, _ici),
    "recall": Metric("Sensitivity (recall)", 1, lambda s: _share(s, 1, "true")),
    "specificity": Metric("Specificity", 1, lambda s: _share(s, 0, "true")),
    "precision": Metric("PPV (precision)", 1, lambda s: _share(s, 1, "called")),
    "npv": Metric("NPV", 1, lambda s: _share(s, 0, "called")),
    "f1": Metric("F1", 1, lambda s: _f_scores(s)[1]),
    "f2": Metric("F2", 1, lambda s: _f_scores(s, 2)[1]),
    "mcc": Metric("MCC", 1, _mcc),
    **_EITHER,
}
GRADED = {
    "quadratic_kappa": Metric("Quadratic kappa", 1, _kappa),
    "ranked_probability_score": Metric("Ranked probability score", -1, _squared_error),
    **_EITHER,
}
REGRESSION = {
    "mae": Metric("MAE", -1, lambda s: s.mean(np.abs(_residual(s)))),
    "rmse": Metric("RMSE", -1, lambda s: np.sqrt(s.mean(_residual(s) ** 2))),
    "r2": Metric("R²", 1, lambda s: 1 - ratio(s.mean(_residual(s) ** 2), _variance(s))),
}
PER_GRADE = ("roc_auc", "brier", "calibration_slope", "calibration_intercept", "observed_expected")


def _at_grade(metric: Metric, grade: int) -> Metric:
    label = f"{metric.label}, grade {grade} or worse"
    return Metric(label, metric.direction, lambda sample: metric.formula(sample.cuts[grade - 1]))


def metrics_for(classes: int) -> dict[str, Metric]:
    if classes == 2:
        return BINARY
    return GRADED | {
        f"{name}_grade_{k}": _at_grade(BINARY[name], k) for k in range(1, classes) for name in PER_GRADE
    }


def find_metric(name: str) -> Metric:
    plain, _, grade = name.partition("_grade_")
    metric = (BINARY | GRADED | REGRESSION)[plain]
    return _at_grade(metric, int(grade)) if grade else metric


def headline_metrics(classes: int) -> tuple[str, ...]:
    """The metrics that models are compared on."""
    return ("roc_auc", "brier") if classes == 2 else ("quadratic_kappa", "ranked_probability_score")


def tuning_metric(name: str, classes: int) -> Metric:
    """With grades, F1 is the macro average and ROC-AUC the mean over 'this grade or worse'."""
    if classes > 2 and name == "roc_auc":
        return Metric("ROC-AUC", 1, lambda s: np.mean([BINARY[name].formula(cut) for cut in s.cuts], axis=0))
    return find_metric("macro_f1" if classes > 2 and name == "f1" else name)

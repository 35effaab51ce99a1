"""Each metric with its name, its direction and its formula. The outcome's type says which apply."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from cadrisk.arrays import Array, ratio, to_probabilities
from cadrisk.stats.sample import Sample
from cadrisk.stats.timed_sample import TimedSample

HIGHER: Literal[1] = 1
LOWER: Literal[-1] = -1
ON_TARGET: Literal[0] = 0


@dataclass(frozen=True)
class Metric:
    label: str
    direction: Literal[1, -1, 0]  # which way is better
    formula: Callable[[Sample], Array]


def _called_right(sample: Sample, among_true: int) -> Array:
    counts = sample.confusion[among_true]
    return ratio(counts[among_true], counts.sum(axis=0))


def _truly_so(sample: Sample, among_called: int) -> Array:
    counts = sample.confusion[:, among_called]
    return ratio(counts[among_called], counts.sum(axis=0))


def _f_scores(sample: Sample, beta: float = 1) -> Array:
    counts = sample.confusion
    return ratio((1 + beta**2) * np.diagonal(counts).T, beta**2 * counts.sum(axis=1) + counts.sum(axis=0))


def _mcc(sample: Sample) -> Array:
    (tn, fp), (fn, tp) = sample.confusion
    return ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))


def _kappa(sample: Sample) -> Array:
    counts = sample.confusion
    grades = np.arange(len(counts))
    distance = ((grades[:, None] - grades) ** 2)[..., None]
    by_chance = ratio(counts.sum(axis=1)[:, None] * counts.sum(axis=0), sample.total)
    return 1 - ratio((distance * counts).sum(axis=(0, 1)), (distance * by_chance).sum(axis=(0, 1)))


def _squared_error(sample: Sample) -> Array:
    risks = sample.predicted.risks
    answers = sample.y[:, None] > np.arange(risks.shape[1])
    return sample.mean(((risks - answers) ** 2).mean(axis=1))


def _log_loss(sample: Sample) -> Array:
    of_the_truth = to_probabilities(sample.predicted.risks)[np.arange(len(sample.y)), sample.y]
    return sample.mean(-np.log(of_the_truth.clip(np.finfo(float).eps)))


def _variance(sample: Sample) -> Array:
    return sample.mean(sample.y**2) - sample.mean(sample.y) ** 2


def _residual(sample: Sample) -> Array:
    if sample.predicted.score is None:
        return sample.y - sample.predicted.risks.sum(axis=1)
    return sample.y - sample.predicted.score


def _ici(sample: Sample) -> Array:
    distance = np.abs(sample.calibration_curve() - sample.risk[:, None])
    return ratio(np.einsum("ij,ij->j", distance, sample.weights), sample.total)


_OF_ANY_CLASSES = {
    "accuracy": Metric("Accuracy", HIGHER, lambda s: ratio(np.trace(s.confusion), s.total)),
    "macro_f1": Metric("Macro F1", HIGHER, lambda s: np.nan_to_num(_f_scores(s)).mean(axis=0)),
    "log_loss": Metric("Log loss", LOWER, _log_loss),
}
BINARY = {
    "roc_auc": Metric("ROC-AUC", HIGHER, lambda s: ratio(*s.concordance())),
    "pr_auc": Metric("PR-AUC", HIGHER, Sample.average_precision),
    "brier": Metric("Brier score", LOWER, _squared_error),
    "scaled_brier": Metric(
        "Scaled Brier score", HIGHER, lambda s: 1 - ratio(_squared_error(s), _variance(s))
    ),
    "calibration_slope": Metric("Calibration slope", ON_TARGET, lambda s: s.recalibration()[:, 1]),
    "calibration_intercept": Metric("Calibration intercept", ON_TARGET, Sample.calibration_in_the_large),
    "observed_expected": Metric("Observed:expected", ON_TARGET, lambda s: ratio(s.mean(s.y), s.mean_risk())),
    "ici": Metric("ICI", LOWER, _ici),
    "recall": Metric("Sensitivity (recall)", HIGHER, lambda s: _called_right(s, among_true=1)),
    "specificity": Metric("Specificity", HIGHER, lambda s: _called_right(s, among_true=0)),
    "precision": Metric("PPV (precision)", HIGHER, lambda s: _truly_so(s, among_called=1)),
    "npv": Metric("NPV", HIGHER, lambda s: _truly_so(s, among_called=0)),
    "f1": Metric("F1", HIGHER, lambda s: _f_scores(s)[1]),
    "f2": Metric("F2", HIGHER, lambda s: _f_scores(s, beta=2)[1]),
    "mcc": Metric("MCC", HIGHER, _mcc),
    **_OF_ANY_CLASSES,
}
GRADED = {
    "quadratic_kappa": Metric("Quadratic kappa", HIGHER, _kappa),
    "ranked_probability_score": Metric("Ranked probability score", LOWER, _squared_error),
    **_OF_ANY_CLASSES,
}
OVER_TIME = {"c_index": Metric("C-index (Uno)", HIGHER, lambda s: cast(TimedSample, s).c_index())}
REGRESSION = {
    "mae": Metric("MAE", LOWER, lambda s: s.mean(np.abs(_residual(s)))),
    "rmse": Metric("RMSE", LOWER, lambda s: np.sqrt(s.mean(_residual(s) ** 2))),
    "r2": Metric("R²", HIGHER, lambda s: 1 - ratio(s.mean(_residual(s) ** 2), _variance(s))),
}
METRICS = BINARY | GRADED | OVER_TIME | REGRESSION


def find_metric(name: str) -> Metric:
    """A metric by its name in metrics.csv, such as `brier` or `brier_grade_2`."""
    plain, _, grade = name.partition("_grade_")
    metric = METRICS[plain]
    if not grade:
        return metric
    label = f"{metric.label}, grade {grade} or worse"
    return Metric(label, metric.direction, lambda sample: metric.formula(sample.or_worse[int(grade) - 1]))

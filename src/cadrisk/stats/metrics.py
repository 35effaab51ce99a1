"""Each metric with its name, its direction and its formula. The outcome's type says which apply."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from cadrisk.arrays import Array, ratio, to_probabilities
from cadrisk.stats.sample import Sample
from cadrisk.stats.timed_sample import TimedSample

HIGHER: Literal[1] = 1
LOWER: Literal[-1] = -1
ON_TARGET: Literal[0] = 0

_FRACTION = (0.0, 1.0)
_POSITIVE = (0.0, np.inf)
_AGREEMENT = (-1.0, 1.0)
_UP_TO_ONE = (-np.inf, 1.0)


@dataclass(frozen=True)
class Metric:
    label: str
    direction: Literal[1, -1, 0]  # which way is better
    formula: Callable[[Sample], Array]
    limits: tuple[float, float] = (-np.inf, np.inf)
    # For a share: what it is a share of, in a sample that counts each row once.
    out_of: Callable[[Sample], Array] | None = None


def _share(label: str, formula: Callable[[Sample], Array], out_of: Callable[[Sample], Array]) -> Metric:
    return Metric(label, HIGHER, formula, _FRACTION, out_of)


def _share_of_class(label: str, true: int) -> Metric:
    return _share(label, lambda s: _called_right(s, true), lambda s: s.confusion[true].sum(axis=0))


def _share_of_call(label: str, called: int) -> Metric:
    return _share(label, lambda s: _truly_so(s, called), lambda s: s.confusion[:, called].sum(axis=0))


def _rarer_class(sample: Sample) -> Array:
    return sample.confusion.sum(axis=1).min(axis=0)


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


def _scaled_brier(sample: Sample) -> Array:
    return 1 - ratio(_squared_error(sample), _variance(sample))


def _observed_expected(sample: Sample) -> Array:
    return ratio(sample.mean(sample.y), sample.mean_risk())


def _residual(sample: Sample) -> Array:
    if sample.predicted.score is None:
        return sample.y - sample.predicted.risks.sum(axis=1)
    return sample.y - sample.predicted.score


_OF_ANY_CLASSES = {
    "accuracy": _share("Accuracy", lambda s: ratio(np.trace(s.confusion), s.total), lambda s: s.total),
    "macro_f1": Metric("Macro F1", HIGHER, lambda s: np.nan_to_num(_f_scores(s)).mean(axis=0), _FRACTION),
    "log_loss": Metric("Log loss", LOWER, _log_loss, _POSITIVE),
}
BINARY = {
    "roc_auc": _share("ROC-AUC", Sample.auc, _rarer_class),
    "pr_auc": Metric("PR-AUC", HIGHER, Sample.average_precision, _FRACTION),
    "brier": Metric("Brier score", LOWER, _squared_error, _FRACTION),
    "scaled_brier": Metric("Scaled Brier score", HIGHER, _scaled_brier, _UP_TO_ONE),
    "calibration_slope": Metric("Calibration slope", ON_TARGET, lambda s: s.recalibration()[:, 1]),
    "calibration_intercept": Metric("Calibration intercept", ON_TARGET, Sample.calibration_in_the_large),
    "observed_expected": Metric("Observed:expected", ON_TARGET, _observed_expected, _POSITIVE),
    "ici": Metric("ICI", LOWER, Sample.ici, _FRACTION),
    "recall": _share_of_class("Sensitivity (recall)", true=1),
    "specificity": _share_of_class("Specificity", true=0),
    "precision": _share_of_call("PPV (precision)", called=1),
    "npv": _share_of_call("NPV", called=0),
    "f1": Metric("F1", HIGHER, lambda s: _f_scores(s)[1], _FRACTION),
    "f2": Metric("F2", HIGHER, lambda s: _f_scores(s, beta=2)[1], _FRACTION),
    "mcc": Metric("MCC", HIGHER, _mcc, _AGREEMENT),
    **_OF_ANY_CLASSES,
}
GRADED = {
    "quadratic_kappa": Metric("Quadratic kappa", HIGHER, _kappa, _AGREEMENT),
    "ranked_probability_score": Metric("Ranked probability score", LOWER, _squared_error, _FRACTION),
    **_OF_ANY_CLASSES,
}
OVER_TIME = {"c_index": Metric("C-index (Uno)", HIGHER, lambda s: cast(TimedSample, s).c_index(), _FRACTION)}
REGRESSION = {
    "mae": Metric("MAE", LOWER, lambda s: s.mean(np.abs(_residual(s))), _POSITIVE),
    "rmse": Metric("RMSE", LOWER, lambda s: np.sqrt(s.mean(_residual(s) ** 2)), _POSITIVE),
    "r2": Metric("R²", HIGHER, lambda s: 1 - ratio(s.mean(_residual(s) ** 2), _variance(s)), _UP_TO_ONE),
}
METRICS = BINARY | GRADED | OVER_TIME | REGRESSION


def find_metric(name: str) -> Metric:
    """A metric by its name in metrics.csv, such as `brier` or `brier_grade_2`."""
    plain, _, grade = name.partition("_grade_")
    metric = METRICS[plain]
    if not grade:
        return metric

    def of_grade(formula: Callable[[Sample], Array]) -> Callable[[Sample], Array]:
        return lambda sample: formula(sample.or_worse[int(grade) - 1])

    return replace(
        metric,
        label=f"{metric.label}, grade {grade} or worse",
        formula=of_grade(metric.formula),
        out_of=of_grade(metric.out_of) if metric.out_of else None,
    )

"""What a reader should worry about, whichever analyses ran."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cadrisk.errors import counted
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.findings import Finding
from cadrisk.report.evidence import INTERNAL, calibration_evidence, scheme_of, yes_no_metric

_SUSPICIOUS_AUC = 0.97
_FEW_EVENTS = 100  # the usual minimum for a validation
_MANY_GAPS = 0.2  # of the rows


class _Miscalibration(NamedTuple):
    tolerated: float  # around 1; a large cohort would otherwise raise the alarm over a trifle
    if_under: str
    if_over: str


_MISCALIBRATIONS = {
    "calibration_slope": _Miscalibration(0.1, "extreme", "moderate"),
    "observed_expected": _Miscalibration(0.05, "high", "low"),
}


def concerns(evaluation: Evaluation, findings: Sequence[Finding]) -> Iterator[str]:
    yield from (finding.message for finding in findings if finding.severity == "error")
    yield from _about_ranking(evaluation)
    yield from _about_calibration(evaluation)
    yield from _about_the_data(evaluation)
    yield from _warnings(findings)
    if scheme_of(evaluation) in INTERNAL:
        yield "This validation is internal. Models usually do less well in another hospital."


def _about_ranking(evaluation: Evaluation) -> Iterator[str]:
    auc, lowest_auc, _ = yes_no_metric(evaluation, "roc_auc")
    if not lowest_auc > 0.5:
        yield "The model is not shown to do better than chance."
    if auc > _SUSPICIOUS_AUC:
        yield (
            "An AUC this high is rare in clinical data. Check that no predictor was recorded after the "
            "diagnosis."
        )


def _about_calibration(evaluation: Evaluation) -> Iterator[str]:
    for metric in calibration_evidence(evaluation):
        _, low, high = yes_no_metric(evaluation, metric)
        tolerated, if_under, if_over = _MISCALIBRATIONS[metric]
        if high < 1 - tolerated:
            yield f"The risks are too {if_under}, and need recalibrating before use."
        elif low > 1 + tolerated:
            yield f"The risks are too {if_over}, and need recalibrating before use."


def _about_the_data(evaluation: Evaluation) -> Iterator[str]:
    if (rarer := min(evaluation.observed.counts(evaluation.tested))) < _FEW_EVENTS:
        yield (
            f"The rarer outcome occurs in only {counted(rarer, 'tested row')}, so all estimates are "
            "imprecise."
        )
    imputes = len(evaluation.predictions) > len(evaluation.cohort.scores)
    if imputes and (gaps := np.isnan(evaluation.cohort.X).any(axis=1).mean()) > _MANY_GAPS:
        yield f"{gaps:.0%} of rows lack at least one predictor, and their values were imputed."


def _warnings(findings: Sequence[Finding]) -> Iterator[str]:
    """The first of each kind."""
    warnings = [finding for finding in findings if finding.severity == "warning"]
    for code, times in Counter(finding.code for finding in warnings).items():
        first = next(finding.message for finding in warnings if finding.code == code)
        yield f"{first} The data checks list {times - 1} more like it." if times > 1 else first

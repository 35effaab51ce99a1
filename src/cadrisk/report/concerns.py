"""What a reader should worry about, whichever analyses ran."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from cadrisk.errors import counted
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.findings import Finding
from cadrisk.report.evidence import INTERNAL, ONLY_INTERNAL, alarms, figures_of, scheme_of

_SUSPICIOUS_AUC = 0.97
_FEW_EVENTS = 100  # the usual minimum for a validation
_MANY_GAPS = 0.2  # of the rows


def concerns(evaluation: Evaluation, findings: Sequence[Finding]) -> Iterator[str]:
    yield from (finding.message for finding in findings if finding.severity == "error")
    figure = figures_of(evaluation)
    yield from alarms(scheme_of(evaluation), figure)
    if figure("roc_auc")[0] > _SUSPICIOUS_AUC:
        yield (
            "An AUC this high is rare in clinical data. Check that no predictor was recorded after the "
            "diagnosis."
        )
    yield from _about_the_data(evaluation)
    yield from _warnings(findings)
    if scheme_of(evaluation) in INTERNAL:
        yield ONLY_INTERNAL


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

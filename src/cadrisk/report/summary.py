"""The report's opening, in plain sentences computed from the results."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from cadrisk.analyses.common.section import Section
from cadrisk.errors import counted
from cadrisk.evaluation.evaluation import Evaluation, Interval
from cadrisk.evaluation.study import Study
from cadrisk.findings import Finding
from cadrisk.words import with_interval

_BASELINES = ("comparison", "clinical_scores")
_SCHEMES = {
    "nested": "In cross-validation",
    "holdout": "In held-out patients",
    "by_site": "Pooled over the centres left out, which mixes their prevalences",
    "temporal": "In patients seen after the training period",
}
_SUSPICIOUS_AUC = 0.97
_FEW_EVENTS = 100  # the usual minimum for a validation
_MANY_GAPS = 0.2  # of the rows


def summarise(
    evaluation: Evaluation, sections: dict[str, Section], findings: Sequence[Finding]
) -> dict[str, list[str]]:
    """The opening's headings, each with its sentences."""

    def said(keys: Sequence[str]) -> list[str]:
        return [sentence for key in keys if key in sections for sentence in sections[key].summary]

    leading = ["centres"] if evaluation.config.validation.scheme == "by_site" else []
    rest = [key for key in sections if key not in (*_BASELINES, *leading)]
    concerns = [finding.message for finding in findings if finding.severity == "error"]
    concerns += [*_about_the_model(evaluation), *_about_the_data(evaluation, findings)]
    concerns += [concern for section in sections.values() for concern in section.concerns]
    return {
        "Who was studied": list(_who(evaluation)),
        "How well the model does": [*said(leading), *_performance(evaluation), *said(rest)],
        "Against simpler alternatives": said(_BASELINES),
        "What to worry about": concerns or ["No check raised a concern."],
    }


def _who(evaluation: Evaluation) -> Iterator[str]:
    cohort = evaluation.cohort
    who = counted(cohort.patients, "patient")
    if cohort.patients < len(cohort):
        who = f"{len(cohort):,} rows of {who}"
    if cohort.site is not None:
        who += f" at {counted(len(set(cohort.site)), 'centre')}"
    yield f"{who}, described by {counted(len(cohort.columns), 'predictor')}."

    outcome = cohort.outcome
    what = f"a grade of {outcome.label} above {outcome.names[0]}" if outcome.graded else outcome.label
    _, events = cohort.observed.counts(np.arange(len(cohort)))
    yield f"The outcome ({what}) is present in {events:,} ({events / len(cohort):.0%})."
    if len(evaluation.tested) < len(cohort):
        yield f"Performance is measured in {counted(len(evaluation.tested), 'held-out row')}."
    yield from evaluation.config.dataset.notes


def _performance(evaluation: Evaluation) -> Iterator[str]:
    def shown(metric: str, form: str = ".2f", lead: str = "") -> str:
        return with_interval(evaluation.metric(evaluation.primary, metric), form, lead)

    where = (
        _SCHEMES[evaluation.config.validation.scheme]
        if isinstance(evaluation, Study)
        else "In these patients"
    )
    opening = f"{where}, the model ({evaluation.primary_label})"
    if evaluation.cohort.outcome.graded:
        kappa = shown("quadratic_kappa", lead="95% CI ")
        yield f"{opening} agrees with the observed grade with a quadratic kappa of {kappa}."
        yield f"Its AUC for any disease is {shown('roc_auc_grade_1')}."
        return
    yield (
        f"{opening} has an AUC of {shown('roc_auc', lead='95% CI ')}, where 0.5 is a coin toss and 1 is "
        "perfect."
    )
    yield (
        f"At its threshold it finds {shown('recall', '.0%')} of the patients with the outcome and clears "
        f"{shown('specificity', '.0%')} of those without."
    )
    yield (
        f"Its calibration slope is {shown('calibration_slope')} and observed:expected is "
        f"{shown('observed_expected')}; both are 1 when the risks can be taken at face value."
    )


def _yes_no_metric(evaluation: Evaluation, metric: str) -> Interval:
    return evaluation.metric(evaluation.primary, evaluation.observed.yes_no_name(metric))


def _about_the_model(evaluation: Evaluation) -> Iterator[str]:
    auc, lowest_auc, _ = _yes_no_metric(evaluation, "roc_auc")
    if not lowest_auc > 0.5:
        yield "The model is not shown to do better than chance."
    if auc > _SUSPICIOUS_AUC:
        yield (
            "An AUC this high is rare in clinical data. Check that no predictor was recorded after the "
            "diagnosis."
        )
    for metric, under, over in [
        ("calibration_slope", "extreme", "moderate"),
        ("observed_expected", "high", "low"),
    ]:
        _, low, high = _yes_no_metric(evaluation, metric)
        if high < 1 or low > 1:
            yield f"The risks are too {under if high < 1 else over}, and need recalibrating before use."


def _about_the_data(evaluation: Evaluation, findings: Sequence[Finding]) -> Iterator[str]:
    if (rarer := min(evaluation.observed.counts(evaluation.tested))) < _FEW_EVENTS:
        yield (
            f"The rarer outcome occurs in only {counted(rarer, 'tested row')}, so all estimates are "
            "imprecise."
        )
    imputes = len(evaluation.predictions) > len(evaluation.cohort.scores)
    if imputes and (gaps := np.isnan(evaluation.cohort.X).any(axis=1).mean()) > _MANY_GAPS:
        yield f"{gaps:.0%} of rows lack at least one predictor, and their values were imputed."

    warnings = [finding for finding in findings if finding.severity == "warning"]
    for code, times in Counter(finding.code for finding in warnings).items():
        first = next(finding.message for finding in warnings if finding.code == code)
        yield f"{first} The data checks list {times - 1} more like it." if times > 1 else first
    if isinstance(evaluation, Study) and evaluation.config.validation.scheme in ("nested", "holdout"):
        yield "This validation is internal. Models usually do less well in another hospital."

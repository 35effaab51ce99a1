"""The report's opening, in plain sentences computed from the results."""

from collections.abc import Iterator, Sequence

import numpy as np

from cadrisk.analyses.common.section import Section
from cadrisk.cohort.cohort import Cohort
from cadrisk.errors import counted
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.findings import Finding
from cadrisk.outcomes.follow_up import FollowUp
from cadrisk.report.concerns import concerns
from cadrisk.report.evidence import WHERE, about_calibration, figures_of, scheme_of
from cadrisk.stats.survival import CENSORED, median_follow_up, observed_risk
from cadrisk.words import with_interval

_BASELINES = ("comparison", "clinical_scores", "added_value")


def summarise(
    evaluation: Evaluation, sections: dict[str, Section], findings: Sequence[Finding]
) -> dict[str, list[str]]:
    """The opening's headings, each with its sentences."""

    def said(keys: Sequence[str]) -> list[str]:
        return [sentence for key in keys if key in sections for sentence in sections[key].summary]

    leading = ["centres"] if scheme_of(evaluation) == "by_site" else []
    rest = [key for key in sections if key not in (*_BASELINES, *leading)]
    worries = list(concerns(evaluation, findings))
    worries += [concern for section in sections.values() for concern in section.concerns]
    return {
        "Who was studied": list(_who(evaluation)),
        "How well the model does": [*said(leading), *_performance(evaluation), *said(rest)],
        "Against simpler alternatives": said(_BASELINES),
        "What to worry about": worries or ["No check raised a concern."],
    }


def _who(evaluation: Evaluation) -> Iterator[str]:
    cohort = evaluation.cohort
    who = counted(cohort.patients, "patient")
    if cohort.patients < len(cohort):
        who = f"{len(cohort):,} rows of {who}"
    if cohort.site is not None:
        who += f" at {counted(len(set(cohort.site)), 'centre')}"
    yield f"{who}, described by {counted(len(cohort.columns), 'predictor')}."

    if isinstance(cohort.observed, FollowUp):
        yield _observed_risk(cohort, cohort.observed)
        yield _follow_up(cohort, cohort.observed)
    else:
        yield _prevalence(cohort)
    if len(evaluation.tested) < len(cohort):
        yield f"Performance is measured in {counted(len(evaluation.tested), 'held-out row')}."
    yield from evaluation.config.dataset.notes


def _prevalence(cohort: Cohort) -> str:
    outcome = cohort.outcome
    what = f"a grade of {outcome.label} above {outcome.names[0]}" if outcome.graded else outcome.label
    _, events = cohort.observed.counts(np.arange(len(cohort)))
    return f"The outcome ({what}) is present in {events:,} ({events / len(cohort):.0%})."


def _observed_risk(cohort: Cohort, observed: FollowUp) -> str:
    risk = observed_risk(observed.time, observed.status).at(observed.horizon)
    sentence = (
        f"The outcome ({cohort.outcome.label}) was seen in {observed.y.sum():,}, an observed risk of "
        f"{risk:.1%} by {observed.estimator}"
    )
    if observed.censoring.is_modelled:
        weighted = observed.prevalence(np.arange(len(cohort)))
        sentence += f", or {weighted:.1%} allowing for which patients were censored"
    return f"{sentence}."


def _follow_up(cohort: Cohort, observed: FollowUp) -> str:
    censored = ((observed.status == CENSORED) & (observed.time < observed.horizon)).sum()
    sentence = f"Follow-up ended before the horizon, without any event, in {censored:,}."
    median = median_follow_up(observed.time, observed.status)
    if np.isnan(median):
        return sentence
    return f"Median follow-up is {cohort.outcome.time_span(float(f'{median:.4g}'))}. {sentence}"


def _performance(evaluation: Evaluation) -> Iterator[str]:
    def shown(metric: str, form: str = ".2f", lead: str = "") -> str:
        return with_interval(evaluation.metric(evaluation.primary, metric), form, lead)

    outcome = evaluation.cohort.outcome
    opening = f"{WHERE[scheme_of(evaluation)]}, the model ({evaluation.primary_label})"
    if outcome.graded:
        kappa = shown("quadratic_kappa", lead="95% CI ")
        yield f"{opening} agrees with the observed grade with a quadratic kappa of {kappa}."
        yield f"Its AUC for any disease is {shown('roc_auc_grade_1')}."
        return
    auc = shown("roc_auc", lead="95% CI ")
    if outcome.horizon:
        auc += f" at {outcome.time_span()} and a C-index of {shown('c_index')}"
    yield f"{opening} has an AUC of {auc}."
    yield (
        f"At its threshold it finds {shown('recall', '.0%')} of the patients with the outcome and clears "
        f"{shown('specificity', '.0%')} of those without."
    )
    yield from about_calibration(scheme_of(evaluation), figures_of(evaluation))

"""How the figures and their intervals were estimated, for the methods section."""

from collections.abc import Iterator

from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.evaluation.study import Study
from cadrisk.outcomes.follow_up import FollowUp
from cadrisk.stats.censoring import DEPENDENCE_BELOW


def estimation(evaluation: Evaluation) -> Iterator[str]:
    if isinstance(evaluation.observed, FollowUp):
        yield from _censoring(evaluation.observed, evaluation.cohort.outcome.time_span())
    intervals = (
        f"The 95% intervals are from {evaluation.config.bootstrap:,} bootstrap samples of patients: Wilson's "
        "for the AUC and for shares, with the bootstrap's variance, and percentile intervals otherwise."
    )
    if not isinstance(evaluation, Study):
        yield intervals
        return

    repeats = evaluation.learned.primary_repeats
    if repeats[0].is_scored_by_fold:
        ranking = "AUC and C-index were" if "c_index" in evaluation.observed.metrics else "AUC was"
        yield f"The {ranking} averaged over the folds. Other metrics pool the held-out risks."
    else:
        yield "Metrics were computed on the pooled held-out risks."
    if len(repeats) > 1:
        yield "All were then averaged over the repeats."
    yield intervals
    if repeats[0].is_scored_by_fold:
        yield (
            "They were widened for the variance from refitting, which was estimated by a jackknife over the "
            "inner folds' models."
        )
    else:
        yield "They treat the held-out predictions as fixed, and so leave out the variance from refitting."


def _censoring(observed: FollowUp, horizon: str) -> Iterator[str]:
    yield (
        f"Performance was measured at {horizon}, with each patient whose outcome was known weighted by the "
        f"inverse of the chance of remaining uncensored. The observed risk is the {observed.estimator} "
        "estimate, the C-index is Uno's, and median follow-up is from the reverse Kaplan-Meier curve."
    )
    if observed.censoring.is_modelled:
        yield (
            f"Censoring depended on the predictors (score test, p < {DEPENDENCE_BELOW}), so the weights came "
            f"from Kaplan-Meier curves in {len(observed.censoring.strata)} strata of a Cox model for it."
        )
    else:
        yield "The weights came from one Kaplan-Meier curve for censoring."

"""Univariable and multivariable odds ratios."""

import numpy as np

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.section import Section
from cadrisk.analyses.common.terms import Regression, about_gaps, is_imputed, one_row_each, ratios, strongest
from cadrisk.arrays import Array
from cadrisk.config.schema import Few
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.stats.firth import Firth


def analyse(evaluation: Evaluation, most: Few) -> Section | None:
    if evaluation.cohort.times:
        return None
    cohort = one_row_each(evaluation.cohort)
    sick, _ = cohort.observed.answers()
    regression = _by_firth(sick)
    exhibit = ratios(evaluation, cohort, strongest(cohort, regression, most), regression, "odds ratio")
    text = (
        "These are descriptive, from one row for each patient, and no model uses them. Firth's method keeps "
        "them finite under separation."
    )
    if not is_imputed(evaluation):
        text += " Intervals are from the profile of its likelihood."
    return Section("Odds ratios", [text, *about_gaps(evaluation), *which_question(evaluation)], [exhibit])


def _by_firth(sick: Array) -> Regression:
    def fit(design: Array, rows: Array) -> Firth:
        return Firth.fit(np.column_stack([np.ones(len(design)), design]), sick[rows])

    def wald(design: Array, rows: Array) -> tuple[Array, Array]:
        fitted = fit(design, rows)
        return fitted.coefficients[1:], fitted.errors[1:]

    def intervals(design: Array, rows: Array, terms: int) -> Array:
        fitted = fit(design, rows)
        return np.array([[fitted.coefficients[term], *fitted.interval(term)] for term in range(1, terms + 1)])

    return Regression(wald, intervals, sick[:, None].astype(float), freedom=len(sick) - 1)

"""Univariable and multivariable odds ratios."""

from functools import partial

import numpy as np
import pandas as pd

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.section import Exhibit, Section, interval
from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.config.schema import Few
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.plots.drawing import ratio_forest
from cadrisk.stats.firth import firth

Terms = dict[str, Array]  # of one predictor, by name; NaN where it is missing


def analyse(evaluation: Evaluation, most: Few) -> Section:
    _, first_rows = np.unique(evaluation.cohort.patient, return_index=True)
    cohort = evaluation.cohort.take(first_rows)
    sick, _ = cohort.observed.answers()
    predictors = [terms for pair in zip(cohort.columns, cohort.X.T, strict=True) if (terms := _terms(*pair))]
    alone: dict[str, Array] = {}
    for terms in predictors:
        known = ~_missing(terms)
        alone |= _fit({name: values[known] for name, values in terms.items()}, sick[known])

    predictors.sort(key=lambda terms: -max(abs(alone[name][0] / alone[name][1]) for name in terms))
    chosen = predictors[: np.searchsorted(np.cumsum([len(terms) for terms in predictors]), most, "right")]
    filled = {name: np.nan_to_num(values) for terms in chosen for name, values in terms.items()}
    gaps = {gap.tobytes(): gap for terms in chosen if (gap := _missing(terms)).any()}
    together = _fit(filled, sick, *gaps.values())

    table = pd.DataFrame(
        {"term": name}
        | interval("univariable", _odds(*alone[name]))
        | interval("multivariable", _odds(*together[name]))
        for name in alone
        if name in filled
    )
    text = [
        "These are descriptive, from one row for each patient, and no model uses them. Firth's method "
        "keeps them finite under separation; intervals are Wald's. The multivariable model has indicators "
        "for missing values."
    ]
    measures = {name: f"{name.capitalize()} odds ratio" for name in ("univariable", "multivariable")}
    draw = partial(ratio_forest, names="term", measures=measures)
    exhibit = Exhibit("odds_ratios", "Odds ratios with 95% intervals.", table, draw, show_table=True)
    return Section("Odds ratios", text + which_question(evaluation), [exhibit])


def _terms(column: Column, values: Array) -> Terms:
    """A predictor's levels against the first, or its number in a round step near its spread."""
    seen = np.unique(values[~np.isnan(values)])
    if len(seen) < 2:
        return {}
    if column.levels:
        return {
            f"{column.describe(level)} vs {column.show(seen[0])}": np.where(
                np.isnan(values), np.nan, values == level
            )
            for level in seen[1:]
        }
    step = 10.0 ** np.round(np.log10(np.nanstd(values)))
    return {f"{column.label}, per {step:g} {column.unit}".strip(): (values - np.nanmedian(values)) / step}


def _missing(terms: Terms) -> Array:
    return np.isnan(next(iter(terms.values())))


def _fit(terms: Terms, sick: Array, *adjustments: Array) -> dict[str, Array]:
    """Each term's coefficient and standard error."""
    coefficients, errors = firth(np.column_stack([np.ones(len(sick)), *terms.values(), *adjustments]), sick)
    return dict(zip(terms, np.column_stack([coefficients, errors])[1:], strict=False))


def _odds(coefficient: float, error: float) -> Array:
    return np.exp(coefficient + np.array([0, -1.96, 1.96]) * error)

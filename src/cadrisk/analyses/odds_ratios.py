"""Univariable and multivariable odds ratios."""

from functools import partial

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from cadrisk.analyses.common.displays import of_any_grade
from cadrisk.analyses.common.section import Exhibit, Section, interval
from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.plots.drawing import forest
from cadrisk.stats.inference import firth


def analyse(evaluation: Evaluation, most: PositiveInt) -> Section:
    cohort = evaluation.cohort.take(np.unique(evaluation.cohort.patient, return_index=True)[1])
    sick, terms, alone = (cohort.y > 0) * 1, _terms(cohort), dict[str, tuple[float, float]]()
    for own in terms:
        known = ~np.isnan(next(iter(own.values())))
        alone |= _fit({name: values[known] for name, values in own.items()}, sick[known])

    terms.sort(key=lambda own: -max(abs(alone[name][0] / alone[name][1]) for name in own))
    chosen = [
        own for own, size in zip(terms, np.cumsum([len(own) for own in terms]), strict=True) if size <= most
    ]
    filled = {name: np.nan_to_num(values) for own in chosen for name, values in own.items()}
    gaps = {gap.tobytes(): gap for own in chosen if (gap := np.isnan(next(iter(own.values())))).any()}
    together = _fit(filled, sick, list(gaps.values()))

    def odds(beta: float, error: float) -> Array:
        return np.exp(beta + np.array([0, -1.96, 1.96]) * error)

    table = pd.DataFrame(
        {"term": name}
        | interval("univariable", odds(*alone[name]))
        | interval("multivariable", odds(*together[name]))
        for name in alone
        if name in filled
    )
    measures = {name: (f"{name.capitalize()} odds ratio", 1.0) for name in ("univariable", "multivariable")}
    text = [
        "These are descriptive, from one row for each patient, and "
        "no model uses them. Firth's method keeps them "
        "finite under separation; intervals are Wald's. The multivariable "
        "model has indicators for missing values."
    ]
    draw = partial(forest, names="term", measures=measures, log=True)
    exhibit = Exhibit("odds_ratios", "Odds ratios with 95% intervals.", table, draw, show_table=True)
    return Section("Odds ratios", text + of_any_grade(evaluation), [exhibit])


def _terms(cohort: Cohort) -> list[dict[str, Array]]:
    """For each predictor: its levels against the first, or the number in a round step near its spread."""
    terms = []
    for column, values in zip(cohort.columns, cohort.X.T, strict=True):
        seen = np.unique(values[~np.isnan(values)])
        if len(seen) > 1 and column.levels:
            terms.append(
                {
                    f"{column.describe(level)} vs {column.show(seen[0])}": np.where(
                        np.isnan(values), np.nan, values == level
                    )
                    for level in seen[1:]
                }
            )
        elif len(seen) > 1:
            step = 10.0 ** np.round(np.log10(np.nanstd(values)))
            terms.append(
                {
                    f"{column.label}, per {step:g} {column.unit}".strip(): (values - np.nanmedian(values))
                    / step
                }
            )
    return terms


def _fit(
    terms: dict[str, Array], sick: Array, extra: list[Array] | None = None
) -> dict[str, tuple[float, float]]:
    beta, errors = firth(np.column_stack([np.ones(len(sick)), *terms.values(), *(extra or [])]), sick)
    return dict(zip(terms, zip(beta[1:], errors[1:], strict=True), strict=False))

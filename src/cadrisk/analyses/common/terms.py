"""The predictors as terms of a descriptive regression, which no model uses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from cadrisk.analyses.common.section import Exhibit, interval
from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.columns.column import Column
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.pipeline.imputation import completed_tables
from cadrisk.plots.drawing import ratio_forest
from cadrisk.stats.inference import rubins_rules

IMPUTATIONS = 20


@dataclass(frozen=True, eq=False)
class Terms:
    """One predictor: its levels against the first, or its number in a round step near its spread."""

    position: int
    names: tuple[str, ...]
    levels: Array  # that have a term; none for a number
    centre: float = 0.0
    step: float = 1.0

    def of(self, X: Array) -> Array:
        """A column for each term. A gap is at the reference."""
        values = X[:, [self.position]]
        if len(self.levels):
            return (values == self.levels).astype(float)
        return np.nan_to_num((values - self.centre) / self.step)

    def known(self, X: Array) -> Array:
        return ~np.isnan(X[:, self.position])


@dataclass(frozen=True)
class Regression:
    """Each function takes a design without an intercept, and the rows of the cohort that it is for."""

    wald: Callable[[Array, Array], tuple[Array, Array]]  # coefficients and standard errors
    intervals: Callable[[Array, Array, int], Array]  # estimate, low and high of so many first terms
    outcome: Array  # the columns that tell an imputation about it
    freedom: int  # the patients, or with follow-up the events


def one_row_each(cohort: Cohort) -> Cohort:
    _, first_rows = np.unique(cohort.patient, return_index=True)
    return cohort.take(first_rows)


def terms_of(cohort: Cohort) -> list[Terms]:
    """Of each predictor that varies."""
    pairs = enumerate(zip(cohort.columns, cohort.X.T, strict=True))
    return [terms for position, (column, values) in pairs if (terms := _terms(position, column, values))]


def _terms(position: int, column: Column, values: Array) -> Terms | None:
    seen = np.unique(values[~np.isnan(values)])
    if len(seen) < 2:
        return None
    if column.levels:
        names = tuple(f"{column.describe(level)} vs {column.show(seen[0])}" for level in seen[1:])
        return Terms(position, names, seen[1:])
    if len(column.codes) == len(seen) == 2:
        name = f"{column.describe(seen[1])} vs {column.show(seen[0])}"
        return Terms(position, (name,), np.empty(0), seen[0], seen[1] - seen[0])
    step = 10.0 ** np.round(np.log10(np.nanstd(values)))
    name = f"{column.label}, per {step:g} {column.unit}".strip()
    return Terms(position, (name,), np.empty(0), float(np.nanmedian(values)), step)


def design(predictors: Sequence[Terms], X: Array) -> Array:
    """The terms, and then a column for each pattern of missing values."""
    gaps = {gap.tobytes(): gap[:, None] for terms in predictors if (gap := ~terms.known(X)).any()}
    return np.hstack([np.empty((len(X), 0)), *(terms.of(X) for terms in predictors), *gaps.values()])


def strongest(cohort: Cohort, regression: Regression, most: int) -> list[Terms]:
    """In the cohort's order, the predictors with the `most` terms that say most alone."""

    def strength(terms: Terms) -> float:
        known = terms.known(cohort.X)
        coefficients, errors = regression.wald(terms.of(cohort.X[known]), known)
        return float(np.max(np.abs(coefficients) / np.maximum(errors, np.finfo(float).tiny)))

    ranked = sorted(terms_of(cohort), key=strength, reverse=True)
    return sorted(as_many_as_fit(ranked, most) or ranked[:1], key=lambda terms: terms.position)


def as_many_as_fit(ranked: list[Terms], most: int) -> list[Terms]:
    """The first predictors, with at most so many terms together."""
    totals = np.cumsum([len(terms.names) for terms in ranked])
    return ranked[: np.searchsorted(totals, most, "right")]


def is_imputed(evaluation: Evaluation) -> bool:
    return evaluation.config.preprocessing.impute == "multiple" and bool(np.isnan(evaluation.cohort.X).any())


def about_gaps(evaluation: Evaluation) -> list[str]:
    if is_imputed(evaluation):
        return [
            f"Missing values were imputed {IMPUTATIONS} times, from the other predictors and the outcome. "
            "The ratios and their intervals are pooled by Rubin's rules."
        ]
    if np.isnan(evaluation.cohort.X).any():
        return [
            "A univariable ratio is from the patients who have that value, and the multivariable model has "
            "indicators for missing values. With preprocessing.impute=multiple, both are from imputations."
        ]
    return []


def ratios(
    evaluation: Evaluation, cohort: Cohort, predictors: list[Terms], regression: Regression, measure: str
) -> Exhibit:
    """Each term's `measure`, such as odds ratio, alone and beside the other `predictors`."""
    fit = partial(_as_recorded, cohort.X, regression)
    if is_imputed(evaluation):
        categorical = tuple(position for position, column in enumerate(cohort.columns) if column.levels)
        tables = completed_tables(
            cohort.X, categorical, regression.outcome, imputations=IMPUTATIONS, seed=evaluation.config.seed
        )
        fit = partial(_over_imputations, tables, regression)
    alone = np.vstack([fit([terms]) for terms in predictors])
    with np.errstate(over="ignore"):
        columns = {
            "term": [name for terms in predictors for name in terms.names],
            **interval("univariable", np.exp(alone).T),
            **interval("multivariable", np.exp(fit(predictors)).T),
        }
    measures = {name: f"{name.capitalize()} {measure}" for name in ("univariable", "multivariable")}
    return Exhibit(
        f"{measure.replace(' ', '_')}s",
        f"{measure.capitalize()}s with 95% intervals.",
        pd.DataFrame(columns),
        partial(ratio_forest, names="term", measures=measures),
        show_table=True,
    )


def _as_recorded(X: Array, regression: Regression, predictors: list[Terms]) -> Array:
    rows = predictors[0].known(X) if len(predictors) == 1 else np.ones(len(X), bool)
    return regression.intervals(design(predictors, X[rows]), rows, sum(len(one.names) for one in predictors))


def _over_imputations(tables: list[Array], regression: Regression, predictors: list[Terms]) -> Array:
    everyone = np.ones(len(tables[0]), bool)
    fits = np.array([regression.wald(design(predictors, X), everyone) for X in tables])
    return rubins_rules(fits[:, 0], fits[:, 1], max(1, regression.freedom - fits.shape[2]))

"""Imputation by chained regressions: scikit-learn's ridge for a number, and its logistic for a category."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from cadrisk.arrays import Array
from cadrisk.model.imputed import Copies, Imputed, Regression, terms_of
from cadrisk.model.steps import Filled
from cadrisk.outcomes.follow_up import FollowUp
from cadrisk.outcomes.observed import Observed
from cadrisk.pipeline.steps import Fill
from cadrisk.stats.survival import COMPETING, EVENT

ROUNDS = 5  # until a chain has forgotten where it started, as in R's mice
_MOST_REGRESSORS = 25  # van Buuren's advice: further predictors explain next to nothing
_ROWS_PER_REGRESSOR = 5
_MOST_ROWS = 5000  # to learn a stored regression from; more would only cost time
_SMALL_PROBLEM = 100  # coefficients, up to which Newton's method is the quicker


def completed_tables(
    X: Array, categorical: tuple[int, ...], told_outcome: Array, *, imputations: int, seed: int
) -> list[Array]:
    """Proper imputations for Rubin's rules, each from a chain of its own.

    Args:
        X: Numbers and level codes, with NaN where missing. A column without any value becomes 0.
        categorical: The columns that are imputed as levels.
        told_outcome: One or more complete columns that stand for the outcome in every regression.
        imputations: How many tables to make.
        seed: Of all the draws.
    """
    filled = Fill(categorical).usual_values(X)
    table = _Table.of(filled, X)
    tables = []
    for random in np.random.default_rng(seed).spawn(imputations):
        completed = next(islice(table.rounds(told_outcome, random), ROUNDS - 1, None))
        for position, seen in zip(categorical, filled.seen, strict=True):
            if len(seen):
                completed[:, position] = seen[completed[:, position].astype(int)]
        tables.append(completed)
    return tables


@dataclass(frozen=True)
class Impute(Fill):
    imputations: int = 5
    seed: int = 0

    def learn(self, X: Array, observed: Observed) -> Imputed:
        return self.learn_with_copies(X, observed)[0]

    def learn_with_copies(self, X: Array, observed: Observed) -> tuple[Imputed, Copies]:
        """How to impute a new patient, and the training patients with their own imputations.

        Those use the outcome, or the imputed values would dilute each predictor's effect. The regressions
        for new patients are then learned from the completed tables, without it.
        """
        random = np.random.default_rng(self.seed)
        filled = self.usual_values(X)
        table = _Table.of(filled, X)
        rounds = islice(table.rounds(outcome_terms(observed), random), ROUNDS - 1, None)
        copies = Copies.for_gaps(filled.transform(X), table.missing, self.imputations)
        patient = copies.patient
        number = copies.number
        for imputation, completed in enumerate(islice(rounds, self.imputations)):
            rows = np.flatnonzero(number == imputation)
            copies.X[rows, : X.shape[1]] = completed[patient[rows]]

        rows = random.permutation(len(patient))[:_MOST_ROWS]
        sample = copies.X[rows]
        weights = 1 / copies.counts[patient[rows]]
        regressions = tuple(table.regression(column, sample, weights) for column in range(X.shape[1]))
        return Imputed(filled, regressions, _even_chances(self.imputations, X.shape[1], random)), copies

    def told(self) -> list[str]:
        indicators = ", with missing-value indicators" if self.indicators else ""
        return [
            f"Missing values were imputed {self.imputations} times by chained linear and logistic "
            f"regressions{indicators}.",
            "Training patients were imputed with their outcome, and one model was fitted to their stacked "
            "imputations.",
            "Held-out patients were imputed without their outcome, and their risks were averaged.",
        ]


def outcome_terms(observed: Observed) -> Array:
    """A column for each class. With follow-up, the cumulative hazard too, after White and Royston (2009)."""
    if not isinstance(observed, FollowUp):
        return observed.y[:, None] == np.arange(1, observed.classes)
    _, moment, leaving = np.unique(observed.time, return_inverse=True, return_counts=True)
    at_risk = np.cumsum(leaving[::-1])[::-1]
    hazard = np.cumsum(np.bincount(moment, observed.status == EVENT) / at_risk)
    return np.column_stack([observed.status == EVENT, observed.status == COMPETING, hazard[moment]])


def _even_chances(imputations: int, columns: int, random: np.random.Generator) -> Array:
    """Evenly spread over the imputations, so that a few of them cover a value's distribution."""
    evenly = (np.arange(imputations) + 0.5) / imputations
    return random.permuted(np.tile(evenly[:, None, None], (1, ROUNDS, columns)), axis=0)


@dataclass(frozen=True)
class _Table:
    start: Array  # with the usual value in each gap, and levels numbered from 0
    missing: Array
    levels: Array  # how many each column has; 0 for a number
    columns: Array  # behind each term
    term_levels: Array
    closeness: Array  # by (column, column): the strongest correlation between their terms

    @classmethod
    def of(cls, filled: Filled, X: Array) -> Self:
        width = X.shape[1]
        start = filled.transform(X)[:, :width]
        levels = np.zeros(width, int)
        levels[list(filled.categorical)] = [len(seen) for seen in filled.seen]
        by_column = [np.arange(1, count) if count > 1 else np.array([np.nan]) for count in levels]
        sizes = np.array([len(terms) for terms in by_column])
        columns = np.repeat(np.arange(width), sizes)
        term_levels = np.concatenate(by_column).astype(float)

        terms = terms_of(start, columns, term_levels)
        terms = (terms - terms.mean(axis=0)) / _spreads(terms)
        firsts = np.cumsum(sizes) - sizes
        closeness = np.maximum.reduceat(np.maximum.reduceat(np.abs(terms.T @ terms), firsts), firsts, axis=1)
        return cls(start, filled.gaps(X), levels, columns, term_levels, closeness)

    def rounds(self, told_outcome: Array, random: np.random.Generator) -> Iterator[Array]:
        """The table after each round. A Bayesian bootstrap of the known rows draws the parameters."""
        width = self.start.shape[1]
        table = np.column_stack([self.start, told_outcome])
        of_outcome = np.arange(width, table.shape[1])
        incomplete = np.flatnonzero(self.missing.any(axis=0) & ~self.missing.all(axis=0)).tolist()
        while True:
            for column in incomplete:
                gaps = self.missing[:, column]
                weights = random.exponential(size=(~gaps).sum())
                regression = self.regression(column, table[~gaps], weights / weights.mean(), of_outcome)
                table[gaps, column] = regression.draw(table[gaps], random.random(gaps.sum()))
            yield table[:, :width].copy()

    def regression(self, column: int, table: Array, weights: Array, told: Array | None = None) -> Regression:
        """Of a column on those closest to it, and on the `told` columns of `table`."""
        from sklearn import config_context  # slow to import, and a saved model does without

        known = (~self.missing[:, column]).sum()
        ranked = np.argsort(-self.closeness[column], kind="stable")
        closest = ranked[ranked != column][: min(_MOST_REGRESSORS, known // _ROWS_PER_REGRESSOR)]
        used = np.isin(self.columns, closest)
        columns = self.columns[used]
        levels = self.term_levels[used]
        if told is not None:
            columns = np.r_[columns, told]
            levels = np.r_[levels, np.full(len(told), np.nan)]

        terms = terms_of(table, columns, levels)
        centre = terms.mean(axis=0)
        spreads = _spreads(terms)
        standard = (terms - centre) / spreads
        with config_context(assume_finite=True, skip_parameter_validation=True):
            if self.levels[column] > 1:
                slopes, intercepts = _of_category(standard, table[:, column], weights, self.levels[column])
                spread = 0.0
            else:
                slopes, intercepts, spread = _of_number(standard, table[:, column], weights)
        slopes = slopes / spreads
        return Regression(columns, levels, slopes, intercepts - slopes @ centre, spread)


def _spreads(terms: Array) -> Array:
    return np.where(np.ptp(terms, axis=0) > 0, terms.std(axis=0), 1)


def _of_number(terms: Array, values: Array, weights: Array) -> tuple[Array, Array, float]:
    from sklearn.linear_model import ridge_regression

    mean = np.average(values, weights=weights)
    centre = np.average(terms, axis=0, weights=weights)
    slopes = np.zeros(terms.shape[1])
    if terms.shape[1] and np.ptp(values):
        slopes = ridge_regression(
            terms - centre, values - mean, 1.0, sample_weight=weights, solver="cholesky"
        )
    errors = values - mean - (terms - centre) @ slopes
    degrees_of_freedom = max(1, weights.sum() - terms.shape[1] - 1)
    spread = np.sqrt(weights @ errors**2 / degrees_of_freedom)
    return slopes[None], np.array([mean - centre @ slopes]), float(spread)


def _of_category(terms: Array, codes: Array, weights: Array, levels: int) -> tuple[Array, Array]:
    from sklearn.linear_model import LogisticRegression

    shares = np.bincount(codes.astype(int), weights, levels) / weights.sum()
    present = np.flatnonzero(shares)
    slopes = np.zeros((levels, terms.shape[1]))
    intercepts = np.log(np.maximum(shares, np.finfo(float).tiny))
    if len(present) > 1 and terms.shape[1]:
        solver = "newton-cholesky" if slopes.size <= _SMALL_PROBLEM else "lbfgs"
        with warnings.catch_warnings(action="ignore"):  # the last digits of a draw do not matter
            fitted = LogisticRegression(solver=solver, tol=1e-3).fit(terms, codes, weights)
        intercepts[present] = 0  # of two levels, the first has no margin
        slopes[present[-len(fitted.coef_) :]] = fitted.coef_
        intercepts[present[-len(fitted.coef_) :]] = fitted.intercept_
    return slopes, intercepts

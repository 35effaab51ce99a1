"""Recognising the UCI patients under other names, and the damage done to them in popular copies."""

from itertools import product

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.leaks import TOLERANCE, mistakes, states
from cadrisk.cohort.outcome import spelled_classes
from cadrisk.cohort.questions import extended, setting
from cadrisk.cohort.rows import Selection
from cadrisk.columns.column import Column
from cadrisk.config.dataset import DatasetConfig
from cadrisk.config.locations import UCI_TABLE
from cadrisk.errors import listing
from cadrisk.findings import Finding, override

_KEY = ["age", "trestbps", "chol", "thalch"]
# Each of these measurements reaches above this, which flags and codes do not.
_KEY_REACHES = 50
# A copy has this many of the patients, in this share of its rows or in as many rows as the UCI table.
_FEWEST_PATIENTS = 30
_FEWEST_ROWS = 0.2
# An outcome that agrees with UCI's in a smaller share of the rows is upside down.
_INVERTED = 0.1
# Two columns are the same if each determines the other in this share of the rows.
_SAME_COLUMN = 0.95
# Fewer filled gaps than this, among the ill or the healthy, may follow the outcome by chance.
_FEWEST_GAPS = 8
# A column with more invented cells than this is not worth saving, as some would go unmatched.
_REPAIRABLE = 0.15


def check_against_uci(
    columns: tuple[Column, ...], X: Array, selection: Selection, dataset: DatasetConfig
) -> tuple[Array, list[Finding]]:
    """The predictors without any few cells that were filled in from the outcome, and what was found."""
    uci = pd.read_csv(UCI_TABLE)
    twin = _match(uci, columns, X)
    rows = np.flatnonzero(twin >= 0)
    if len(np.unique(twin[rows])) < _FEWEST_PATIENTS or len(rows) < min(_FEWEST_ROWS * len(X), len(uci)):
        return X, []
    uci = uci.iloc[twin[rows]]
    sick = (selection.y[rows] > 0).astype(int)
    message = (
        f"{len(rows):,} of {len(X):,} rows are patients of the public UCI heart disease table, "
        "so this file is no independent test of a model built on that table."
    )
    findings = [Finding("uci_copy", "warning", "", message)]
    if not selection.outcome.graded and np.mean(sick == (uci["num"] > 0)) < _INVERTED:
        findings.append(_inverted(selection, dataset))

    X = X.copy()
    spoiled = []
    for position, column in enumerate(columns):
        filled = rows[_filled_from_outcome(uci, X[rows, position], column, sick)]
        if not len(filled) or column.name in dataset.confirm:
            continue
        if len(filled) > _REPAIRABLE * len(rows):
            spoiled.append(column.name)
        else:
            X[filled, position] = np.nan
            message = (
                f"In {len(filled)} rows where UCI has no value, '{column.name}' was filled in from the "
                "outcome. Those cells are read as missing again."
            )
            findings.append(Finding("uci_filled_cells", "warning", column.name, message))
    if spoiled:
        message = (
            f"This file holds the UCI patients, and where UCI has no value, {listing(spoiled)} was filled in "
            f"from the outcome. Leave it out with {extended(dataset, 'drop', spoiled)}."
        )
        findings.append(Finding("uci_filled_from_outcome", "error", ", ".join(spoiled), message))
    return X, findings


def _inverted(selection: Selection, dataset: DatasetConfig) -> Finding:
    outcome = selection.outcome
    sick = spelled_classes(selection.table, dataset, outcome)[0]
    remedy = setting("dataset.positive", sick[0]) if len(sick) == 1 else override("dataset.positive", sick)
    message = (
        f"This file holds the UCI patients, and '{outcome.column}' is inverted: the patients it marks "
        f"as diseased are the healthy ones. Put it right with {remedy}."
    )
    return Finding("uci_outcome_inverted", "error", outcome.column, message)


def _match(uci: pd.DataFrame, columns: tuple[Column, ...], X: Array) -> Array:
    """Each row's position in the UCI table, or -1. Columns are paired by their values, not their names."""
    keys = uci[_KEY].fillna(0).drop_duplicates(keep=False)
    index = pd.MultiIndex.from_frame(keys)
    shapes = {
        position: _quartiles(X[:, position])
        for position, column in enumerate(columns)
        if column.seen and column.seen[1] > _KEY_REACHES and (X[:, position] > 0).any()
    }

    def nearest_two(name: str) -> list[int]:
        target = _quartiles(keys[name].to_numpy())
        return sorted(shapes, key=lambda position: np.abs(shapes[position] - target).sum())[:2]

    best = np.full(len(X), -1)
    for chosen in product(*map(nearest_two, _KEY)):
        if len(set(chosen)) == len(_KEY):
            places = index.get_indexer(pd.MultiIndex.from_arrays(np.nan_to_num(X[:, chosen]).T))
            if (places >= 0).sum() > (best >= 0).sum():
                best = np.where(places < 0, -1, keys.index[places])
    return best


def _quartiles(values: Array) -> Array:
    return np.quantile(values[values > 0], [0.25, 0.5, 0.75])


def _filled_from_outcome(uci: pd.DataFrame, values: Array, column: Column, sick: Array) -> Array:
    """The rows where UCI lacks this column and the file's value gives the outcome away."""
    for name in uci.columns[uci.isna().any()]:
        known = uci[name].notna().to_numpy()
        gaps = ~known & ~np.isnan(values)
        if min(sick[gaps].sum(), (1 - sick[gaps]).sum()) < _FEWEST_GAPS or not known.any():
            continue
        pairs = pd.crosstab(values[known], uci[name].to_numpy()[known])
        agreeing = min(pairs.max(axis=0).sum(), pairs.max(axis=1).sum())
        state = states(values[gaps], sick[gaps], categorical=bool(column.levels))
        if agreeing >= _SAME_COLUMN * known.sum() and mistakes(state, sick[gaps]) <= 2 * TOLERANCE:
            return gaps
    return np.zeros(len(values), bool)

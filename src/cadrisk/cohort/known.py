"""Recognising the UCI patients under other names, and the damage done to them in popular copies."""

from itertools import product

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.leaks import TOLERANCE, mistakes, states
from cadrisk.cohort.outcome import Outcome
from cadrisk.columns.column import Column
from cadrisk.config.dataset import DatasetConfig
from cadrisk.config.locations import UCI_TABLE
from cadrisk.errors import listing
from cadrisk.findings import Finding, override

_KEY = ["age", "trestbps", "chol", "thalch"]
# A column with more invented cells than this is not worth saving, as some would go unmatched.
REPAIRABLE = 0.15


def check_against_uci(
    columns: tuple[Column, ...], X: Array, outcome: Outcome, y: Array, dataset: DatasetConfig
) -> tuple[Array, list[Finding]]:
    """The predictors without any few cells that were filled in from the outcome, and what was found."""
    uci = pd.read_csv(UCI_TABLE)
    twin = _match(uci, columns, X)
    rows = np.flatnonzero(twin >= 0)
    if len(np.unique(twin[rows])) < 30 or len(rows) < 0.2 * min(len(X), 5 * len(uci)):
        return X, []
    uci, sick = uci.iloc[twin[rows]], (y[rows] > 0).astype(int)
    message = (
        f"{len(rows):,} of {len(X):,} rows are patients of the public UCI heart disease table, "
        "so this file is no independent test of a model built on that table."
    )
    findings = [Finding("uci_copy", "warning", "", message)]

    if not outcome.graded and np.mean(sick == (uci["num"] > 0)) < 0.1:
        healthy = {"no": "0", "yes": "1"}.get(outcome.classes[0][0], outcome.classes[0][0])
        message = (
            f"This file holds the UCI patients, and '{outcome.column}' is inverted: the patients it marks "
            f"as diseased are the healthy ones. Put it right with dataset.positive={healthy}"
        )
        findings.append(Finding("uci_outcome_inverted", "error", outcome.column, message))

    X, spoiled = X.copy(), []
    for at, column in enumerate(columns):
        filled = rows[_filled_from_outcome(uci, X[rows, at], column, sick)]
        if not len(filled) or column.name in dataset.confirm:
            continue
        if len(filled) > REPAIRABLE * len(rows):
            spoiled.append(column.name)
        else:
            X[filled, at] = np.nan
            message = (
                f"In {len(filled)} rows where UCI has no value, "
                f"'{column.name}' was filled in from the outcome. "
                "Those cells are read as missing again."
            )
            findings.append(Finding("uci_filled_cells", "warning", column.name, message))
    if spoiled:
        message = (
            f"This file holds the UCI patients, and where UCI has no value, {listing(spoiled)} was filled in "
            f"from the outcome. Leave it out with {override('dataset.drop', [*dataset.drop, *spoiled])}"
        )
        findings.append(Finding("uci_filled_from_outcome", "error", ", ".join(spoiled), message))
    return X, findings


def _match(uci: pd.DataFrame, columns: tuple[Column, ...], X: Array) -> Array:
    """Each row's position in the UCI table, or -1. Columns are paired by their values, not their names."""
    numeric = [at for at, column in enumerate(columns) if column.seen and column.seen[1] > 50]
    keys = uci[_KEY].fillna(0).drop_duplicates(keep=False)
    index, best = pd.MultiIndex.from_frame(keys), np.full(len(X), -1)

    def quartiles(values: Array) -> Array:
        return np.quantile(values[values > 0], [0.25, 0.5, 0.75])

    shapes = {at: quartiles(X[:, at]) for at in numeric}
    targets = [quartiles(keys[name].to_numpy()) for name in _KEY]
    nearest = [sorted(numeric, key=lambda at: np.abs(shapes[at] - target).sum())[:2] for target in targets]
    for chosen in product(*nearest):
        if len(set(chosen)) == len(_KEY):
            found = index.get_indexer(pd.MultiIndex.from_arrays(np.nan_to_num(X[:, chosen]).T))
            best = max(best, np.where(found < 0, -1, keys.index[found]), key=lambda twin: (twin >= 0).sum())
    return best


def _filled_from_outcome(uci: pd.DataFrame, values: Array, column: Column, sick: Array) -> Array:
    """The rows where UCI lacks this column and the file's value gives the outcome away."""
    for name in uci.columns[uci.isna().any()]:
        gaps, known = uci[name].isna().to_numpy() & ~np.isnan(values), uci[name].notna().to_numpy()
        if min(sick[gaps].sum(), (1 - sick[gaps]).sum()) < 8 or not known.any():
            continue
        pairs = pd.crosstab(values[known], uci[name].to_numpy()[known])
        same_column = min(pairs.max(axis=0).sum(), pairs.max(axis=1).sum()) >= 0.95 * known.sum()
        state = states(values[gaps], sick[gaps], bool(column.levels))
        if same_column and mistakes(state, sick[gaps]) <= 2 * TOLERANCE:
            return gaps
    return np.zeros(len(values), bool)

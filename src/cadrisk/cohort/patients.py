"""Which rows are the same patient: those that share a patient number, and copies of a row."""

import hashlib
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cadrisk.arrays import Array
from cadrisk.cohort.chance import beyond_chance
from cadrisk.errors import counted
from cadrisk.findings import Finding
from cadrisk.reading.table import Table
from cadrisk.reading.text import level_keys

# Up to this share of rows, copies are a handful that leaves the ordinary folds almost as they are.
HANDFUL = 0.02


def groups_of(table: Table, name: str) -> Array:
    """A number for each value of a column, however it is spelled. A blank cell gets -1."""
    positions, cells = table.distinct(name)
    return pd.factorize(np.array(level_keys(cells), object))[0][positions]


def link_rows(
    table: Table, identifiers: Sequence[str], X: Array, *, plain_folds: bool
) -> tuple[Array, list[Finding]]:
    """Each row's patient, numbered in order of appearance.

    Args:
        table: the rows.
        identifiers: the columns that hold patient numbers.
        X: the rows' predictors.
        plain_folds: whether a handful of copied rows stay apart, as in a published protocol.
    """
    patient = np.arange(len(X))
    findings = []
    for name in identifiers:
        first = _first_of(groups_of(table, name))
        if repeats := _repeats(first):
            patient = _united(patient, first)
            message = (
                f"By '{name}', {counted(repeats, 'row')} belong to a patient seen before. "
                "A patient's rows stay together in every fold and bootstrap sample."
            )
            findings.append(Finding("repeated_patients", "warning", name, message))

    first = _first_of(_copies(X, patient))
    if repeats := _repeats(first):
        many = repeats > HANDFUL * len(X)
        message = f"{counted(repeats, 'row')} repeat an earlier row in every predictor, beyond chance. "
        if many or not plain_folds:
            patient = _united(patient, first)
            message += "Identical rows count as one patient and stay in one fold."
        else:
            message += "They are few, and are split like any other row, as in the published protocol."
        findings.append(Finding("identical_rows", "warning" if many else "info", "", message))
    return patient, findings


def _copies(X: Array, patient: Array) -> Array:
    """A key that copies of a row share, and -1 for the rest. One patient's equal rows count once."""
    X = X[:, _distinct_columns(X)]
    patterns = _patterns(X)
    rows = np.flatnonzero(~pd.DataFrame({"patient": patient, "pattern": patterns}).duplicated())
    matched = pd.Series(patterns[rows]).duplicated(keep=False).to_numpy()

    def is_known(others: Array) -> Array:
        return pd.Series(_patterns(others)).isin(patterns).to_numpy()

    copies = rows[beyond_chance(X[rows], matched, is_known, len(rows))]
    keys = np.full(len(X), -1)
    keys[copies] = pd.factorize(patterns[copies])[0]
    return keys


def _distinct_columns(X: Array) -> list[int]:
    """Without a column that only rescales an earlier one, as a risk does its log-odds: it is no witness."""
    kept: dict[bytes, int] = {}
    for position, values in enumerate(X.T):
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        ranks = np.argsort(np.argsort(distinct))[codes]
        kept.setdefault(hashlib.sha256(ranks.tobytes()).digest(), position)
    return list(kept.values())


def _patterns(X: Array) -> Array:
    return pd.util.hash_pandas_object(pd.DataFrame(X), index=False).to_numpy()


def _first_of(keys: Array) -> Array:
    """For each row, the first row with its key. A negative key links to nothing."""
    _, first, positions = np.unique(keys, return_index=True, return_inverse=True)
    return np.where(keys < 0, np.arange(len(keys)), first[positions])


def _repeats(first: Array) -> int:
    return int((first != np.arange(len(first))).sum())


def _united(patient: Array, first: Array) -> Array:
    """The patients, once each row's is the same as that of the row `first` names."""
    links = coo_array((np.ones(len(first)), (patient, patient[first])), shape=(len(first), len(first)))
    return pd.factorize(connected_components(links, directed=False)[1][patient])[0]

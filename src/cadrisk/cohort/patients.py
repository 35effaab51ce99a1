"""Which rows are the same patient: those that share an identifier, and identical rows."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cadrisk.arrays import Array
from cadrisk.errors import counted
from cadrisk.findings import Finding
from cadrisk.reading.table import Table
from cadrisk.reading.text import level_keys

# Up to this share of rows, twins are a handful that leaves the ordinary folds almost as they are.
HANDFUL = 0.02


def distinctive(X: Array) -> Array:
    """Rows that chance would hardly produce twice, going by how common each of their values is."""
    log_chance = np.full(len(X), np.log(len(X)))
    for values in X.T:
        positions = pd.factorize(values, use_na_sentinel=False)[0]
        log_chance += np.log(np.bincount(positions)[positions] / len(X))
    rare = log_chance < np.log(0.05)
    # In a table of a few yes/no columns, even the odd rare pattern belongs to different people.
    return rare & (rare.mean() > 0.5)


def link_rows(table: Table, identifiers: list[str], X: Array, twins: bool) -> tuple[Array, list[Finding]]:
    """Number the patients in order of appearance. Without `twins`, a handful of identical rows stay apart."""
    links, findings = [np.arange(len(X))], []
    for name in identifiers:
        positions, cells = table.distinct(name)
        first = _first_of(pd.factorize(np.array(level_keys(cells), object))[0][positions])
        if repeats := int((first != links[0]).sum()):
            links.append(first)
            message = (
                f"By '{name}', {counted(repeats, 'row')} belong to a patient seen before. "
                "A patient's rows stay together in every fold and bootstrap sample."
            )
            findings.append(Finding("repeated_patients", "warning", name, message))

    pattern = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(X), index=False))[0]
    first = _first_of(np.where(distinctive(X), pattern, -1))
    if repeats := int((first != links[0]).sum()):
        many = repeats > HANDFUL * len(X)
        message = f"{counted(repeats, 'row')} repeat an earlier row in every predictor, beyond chance. "
        if twins or many:
            links.append(first)
            message += "Identical rows count as one patient and stay in one fold."
        else:
            message += "They are few, and are split like any other row, as in the published protocol."
        findings.append(Finding("identical_rows", "warning" if many else "info", "", message))

    ends = (np.tile(links[0], len(links)), np.concatenate(links))
    graph = coo_array((np.ones(len(ends[0])), ends), shape=(len(X), len(X)))
    return pd.factorize(connected_components(graph, directed=False)[1])[0], findings


def _first_of(keys: Array) -> Array:
    """For each row, the first row with its key. A negative key links to nothing."""
    _, first, positions = np.unique(keys, return_index=True, return_inverse=True)
    return np.where(keys < 0, np.arange(len(keys)), first[positions])

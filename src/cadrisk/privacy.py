"""Numbers that can be shared: none of them is one patient's own."""

import numpy as np

from cadrisk.arrays import Array

# What fewer patients share is kept out of every file. Five is the usual smallest cell of a table.
FEW_PATIENTS = 5


def groups_of_several(values: Array) -> Array:
    """For known values, a number for each run of neighbouring values that several patients have."""
    _, positions, counts = np.unique(values, return_inverse=True, return_counts=True)
    group_of_value = np.empty(len(counts), int)
    group = 0
    members = 0
    for position, count in enumerate(counts):
        group_of_value[position] = group
        members += count
        if members >= FEW_PATIENTS:
            group += 1
            members = 0
    # The last few join the group before them.
    return np.minimum(group_of_value, max(0, group - 1))[positions]


def blurred(values: Array) -> Array:
    """Each value as the mean of itself and its neighbours. A value that several patients share may stay."""
    known = ~np.isnan(values)
    groups = groups_of_several(values[known])
    result = values.copy()
    result[known] = (np.bincount(groups, values[known]) / np.bincount(groups))[groups]
    return result


def band_of(value: float, values: Array) -> tuple[float, float]:
    """The ends of the tenth of `values` that holds `value`. They are equal if a tenth shares one value."""
    known = values[~np.isnan(values)]
    _, positions, counts = np.unique(known, return_inverse=True, return_counts=True)
    shareable = np.where(counts[positions] >= FEW_PATIENTS, known, blurred(known))
    edges = np.quantile(shareable, np.linspace(0, 1, 11), method="nearest")
    tenth = int(np.clip(np.searchsorted(edges, value, "right") - 1, 0, 9))
    if tenth and edges[tenth - 1] == value:
        return value, value
    low = edges[tenth] if edges[tenth] <= value else _round_down(value)
    high = edges[tenth + 1] if edges[tenth + 1] >= value else -_round_down(-value)
    return low, high


def _round_down(value: float) -> float:
    """To one significant figure, for an end of the band of a value beyond all the others."""
    step = 10 ** np.floor(np.log10(abs(value) or 1))
    return float(np.floor(value / step) * step)

"""Uno's concordance up to a horizon, with Wolbers's extension to competing events."""

import numpy as np

from cadrisk.arrays import Array
from cadrisk.stats.survival import CENSORED, COMPETING, EVENT


def uno_concordance(
    time: Array, status: Array, risk: Array, horizon: float, followed: Array
) -> tuple[float, Array]:
    """The index, and each patient's influence on it.

    A patient with an event by the horizon is paired with those who lasted longer, and with those who had a
    competing event first. `followed` is the chance not to have been censored before each patient's time.
    """
    # At one time, a competing event comes before the event, and censoring after it.
    order = 3 * np.unique(time, return_inverse=True)[1] + (status != COMPETING) + (status == CENSORED)
    rank = np.unique(risk, return_inverse=True)[1]
    in_time = np.where(time <= horizon, 1 / np.maximum(followed, np.finfo(float).eps), 0)
    case = in_time * (status == EVENT)
    rival = in_time * (status == COMPETING)

    # For each patient, the weight of their pairs that are ranked right, and of all their pairs.
    pairs = case**2 * _later_and_lower(order, rank, np.ones(len(time)))
    pairs += _later_and_lower(-order, rank.max() - rank, case**2)
    if rival.any():
        pairs += case * _later_and_lower(-order, rank, rival)
        pairs += rival * _later_and_lower(order, rank.max() - rank, case)
    right, total = pairs
    if not total.any():
        return np.nan, np.zeros(len(time))
    index = right.sum() / total.sum()
    return float(index), (right - index * total) / (total.sum() / 2)


def _later_and_lower(order: Array, rank: Array, weights: Array) -> Array:
    """For each row, the weight of the later rows that rank lower, ties counting half; and of all later rows.

    With the latest first, a row's later rows are a run from the start, which is a few blocks whose lengths
    are powers of two. All blocks of one length are sorted and searched at once.
    """
    latest_first = np.argsort(-order, kind="stable")
    later = np.searchsorted(-order[latest_first], -order, "left")
    weights = weights[latest_first]
    ranks = rank.max() + 1
    lower = np.zeros(len(order))
    for level in range(len(order).bit_length()):
        keys = (np.arange(len(order)) >> level) * ranks + rank[latest_first]
        by_key = np.argsort(keys, kind="stable")
        keys = keys[by_key]
        up_to = np.r_[0, np.cumsum(weights[by_key])]
        asking = np.flatnonzero(later >> level & 1)
        block_start = ((later[asking] >> level) - 1) * ranks
        own = block_start + rank[asking]
        below = up_to[np.searchsorted(keys, own, "left")] + up_to[np.searchsorted(keys, own, "right")]
        lower[asking] += below / 2 - up_to[np.searchsorted(keys, block_start, "left")]
    return np.array([lower, np.r_[0, np.cumsum(weights)][later]])

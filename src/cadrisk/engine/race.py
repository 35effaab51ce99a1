"""Racing: candidates meet one inner fold at a time, and those that fall behind are fitted no further."""

from collections.abc import Callable

import numpy as np

from cadrisk.arrays import Array
from cadrisk.engine.fits import Fit
from cadrisk.engine.planning import served_by
from cadrisk.engine.queue import Plan
from cadrisk.families.lookup import family_of
from cadrisk.folds.splits import Split

# In standard errors of the paired difference from the leader: a one-sided test at 10%.
CLEARLY_BEHIND = 1.28
# Enough to know a standard error to 5%.
_BOOTSTRAP_SAMPLES = 200

# A fit's scores on some rows, higher being better: one for each column of counts of those rows.
Judge = Callable[[Fit, Array, Array], Array]


def race(fits: list[list[Fit]], split: Split, judge: Judge, seed: int) -> Plan[list[int]]:
    """The positions of the candidates that finish. `fits` is by candidate, and then by inner fold."""
    random = np.random.default_rng(seed)
    running = list(range(len(fits)))
    totals = np.zeros((len(fits), 1 + _BOOTSTRAP_SAMPLES))
    for fold in paired_order(split)[:-1]:
        heat = [fits[candidate][fold] for candidate in running]
        yield heat
        _, rows = split.inner[fold]
        counts = _counts(len(rows), random)
        totals[running] += [judge(fit, rows, counts) for fit in heat]
        running = [running[position] for position in _going_on(heat, totals[running])]
        if len(running) == 1:
            break
    return running


def paired_order(split: Split) -> list[int]:
    """The inner folds in the order of a round-robin tournament among the outer folds.

    Where the other outer folds serve as inner folds, the fit that leaves out two folds serves both. This
    order has both ask for it early, while most candidates are still running.
    """
    folds = len(split.inner) + 1
    own = split.fold % folds
    partners = [(turn - own) % folds for turn in range(folds)]
    others = [fold for fold in range(folds) if fold != own]
    return [others.index(partner) for partner in partners if partner != own]


def _counts(rows: int, random: np.random.Generator) -> Array:
    """Each row once, and then as often as each bootstrap sample draws it."""
    return np.column_stack([np.ones(rows), random.poisson(size=(rows, _BOOTSTRAP_SAMPLES))])


def _going_on(heat: list[Fit], scores: Array) -> list[int]:
    """The positions of those that are close to the leader, and of those that their fits give for nothing.

    Deeper trees take most of a grid's time, and overfit where they do not plainly help. So they must lead.
    """
    leader = int(np.argmax(scores[:, 0]))
    gaps = scores[leader] - scores
    is_behind = gaps[:, 0] > CLEARLY_BEHIND * np.nanstd(gaps[:, 1:], axis=1)
    depths = np.array([family_of(fit.estimator).depth(fit.params) or np.inf for fit in heat])
    is_deeper = depths > depths[leader]
    contenders = [heat[position] for position in np.flatnonzero(~is_behind & ~is_deeper)]
    return served_by(contenders, heat)

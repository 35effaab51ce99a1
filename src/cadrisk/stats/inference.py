"""Comparing models and pooling centres."""

import math

import numpy as np
from scipy import stats
from statsmodels.stats.meta_analysis import combine_effects
from statsmodels.stats.multitest import multipletests

from cadrisk.arrays import Array


def corrected_difference(differences: Array, test_to_train: float) -> tuple[float, float, float, float]:
    """Nadeau and Bengio's test of paired differences over folds: estimate, low, high and p."""
    mean = differences.mean()
    freedom = len(differences) - 1
    error = differences.std(ddof=1) * math.sqrt(1 / len(differences) + test_to_train)
    if not error:
        return mean, mean, mean, float(mean == 0)
    margin = stats.t.ppf(0.975, freedom) * error
    return mean, mean - margin, mean + margin, 2 * stats.t.sf(abs(mean) / error, freedom)


def jackknife_share(predictions: Array) -> float:
    """The share of the variance between patients' predictions that is the luck of the training set.

    `predictions` is by (model, patient), with NaN for none. Each of a patient's models lacks another group.
    """
    models = (~np.isnan(predictions)).sum(axis=0)
    predictions = predictions[:, models > 1]
    if not predictions.size:
        return 1.0
    from_refitting = np.mean((models[models > 1] - 1) * np.nanvar(predictions, axis=0))
    between_patients = np.nanmean(predictions, axis=0).var()
    return float(from_refitting / between_patients) if from_refitting < between_patients else 1.0


def bootstrap_p(draws: Array) -> float:
    """Two-sided, from the share of bootstrap differences on either side of zero."""
    draws = draws[np.isfinite(draws)]
    rarer_side = min((draws <= 0).sum(), (draws >= 0).sum())
    return min(1.0, 2 * (rarer_side + 1) / (len(draws) + 1))


def holm(p: Array) -> Array:
    return multipletests(p, method="holm")[1]


def random_effects(values: Array, variances: Array) -> tuple[float, float, float]:
    """DerSimonian and Laird's mean, with a Hartung-Knapp interval whose error is never the smaller."""
    with np.errstate(all="ignore"):
        pooled = combine_effects(values, variances, method_re="dl")
    # statsmodels lets the variance between centres fall below zero. They then differ by chance alone.
    if pooled.tau2 > 0:
        mean = pooled.mean_effect_re
        error = max(pooled.sd_eff_w_re, pooled.sd_eff_w_re_hksj)
    else:
        mean = pooled.mean_effect_fe
        error = pooled.sd_eff_w_fe
    margin = stats.t.ppf(0.975, len(values) - 1) * error
    return mean, mean - margin, mean + margin

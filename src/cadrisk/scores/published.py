"""Published pre-test probabilities of obstructive coronary disease, with the figures of pretestcad for R."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from cadrisk.arrays import Array

# By name: age and calcium as numbers, the rest as 0 or 1. NaN is missing.
Inputs = Mapping[str, Array]

HISTORY = ("age", "male", "typical", "atypical")
RISK_FACTORS = ("diabetes", "hypertension", "dyslipidaemia", "smoking", "family_history")

_DECADES = (40, 50, 60, 70)  # where the rows of both ESC tables part
# Percentages by symptom, sex (women, men) and decade.
_ESC_2019 = np.array([
    [[1, 2, 3, 6, 10], [1, 3, 11, 22, 24]],  # non-anginal pain
    [[3, 6, 6, 11, 19], [4, 10, 17, 26, 34]],  # atypical angina
    [[5, 10, 13, 16, 27], [3, 22, 32, 44, 52]],  # typical angina
    [[3, 3, 9, 14, 12], [0, 12, 20, 27, 32]],  # dyspnoea alone
])  # fmt: skip
_DYSPNOEA_ALONE = 3
# Percentages by symptom score (0-1, 2, 3), sex (women, men), risk factors (0-1, 2-3, 4-5) and decade.
_ESC_2024 = np.array([
    [[[0, 1, 1, 2, 4], [1, 1, 2, 4, 7], [2, 3, 5, 7, 11]],
     [[1, 2, 4, 8, 15], [2, 4, 7, 12, 19], [5, 8, 12, 17, 24]]],
    [[[0, 1, 2, 3, 6], [1, 2, 3, 6, 10], [3, 5, 7, 11, 16]],
     [[2, 3, 6, 12, 22], [4, 6, 11, 17, 27], [8, 12, 17, 25, 34]]],
    [[[2, 4, 6, 10, 16], [5, 7, 10, 14, 19], [10, 12, 15, 19, 23]],
     [[9, 14, 21, 32, 44], [14, 20, 27, 35, 44], [22, 27, 33, 39, 45]]],
])  # fmt: skip
# Where the bands of Agatston scores part, and what each adds to the intercept and to the weight of RF-CL.
_CALCIUM_BANDS = (1, 10, 100, 400, 1000)
_CALCIUM_INTERCEPTS = np.array([0, 0.0082, 0.0238, 0.1131, 0.2306, 0.4040])
_CALCIUM_WEIGHTS = np.array([0, 0.1311, 0.2909, 0.4077, 0.4658, 0.4489])


@dataclass(frozen=True)
class Score:
    label: str
    risk: Callable[[Inputs], Array]
    needs: tuple[str, ...]
    may_use: tuple[str, ...] = ()
    ages: tuple[float, float] = (0, np.inf)  # that its table covers; others get the nearest row


def _diamond_forrester(x: Inputs) -> Array:
    return expit(-4.37 + 0.04 * x["age"] + 1.34 * x["male"] + 0.64 * x["atypical"] + 1.91 * x["typical"])


def _consortium_basic(x: Inputs) -> Array:
    return expit(-6.917 + 0.063 * x["age"] + 1.358 * x["male"] + 0.658 * x["atypical"] + 1.975 * x["typical"])


def _consortium_clinical(x: Inputs) -> Array:
    history = 0.062 * x["age"] + 1.332 * x["male"] + 0.633 * x["atypical"] + 1.998 * x["typical"]
    diabetes = (0.828 - 0.402 * x["typical"]) * x["diabetes"]
    others = 0.338 * x["hypertension"] + 0.422 * x["dyslipidaemia"] + 0.461 * x["smoking"]
    return expit(-7.539 + history + diabetes + others)


def _esc_2019(x: Inputs) -> Array:
    """Any chest pain outranks dyspnoea. The table has no row for neither, which counts as non-anginal."""
    angina = _angina(x)
    without_pain = 1 - x.get("non_anginal", np.zeros(len(angina)))
    dyspnoea_alone = _both(without_pain, _dyspnoea(x))
    symptom = np.where(angina == 0, _DYSPNOEA_ALONE * dyspnoea_alone, angina)
    return _look_up(_ESC_2019, symptom, x["male"], _band(x["age"], _DECADES)) / 100


def _esc_2024(x: Inputs) -> Array:
    decade = _band(x["age"], _DECADES)
    return _look_up(_ESC_2024, _symptom_band(x), x["male"], _risk_factor_band(x), decade) / 100


def _rf_cl(x: Inputs) -> Array:
    symptoms = _symptom_band(x)
    non_anginal = np.maximum(1 - symptoms, 0)
    history = -9.526 + 1.6128 * x["male"] + 0.0844 * x["age"] - 0.4675 * non_anginal
    typical = (2.7112 - 0.0187 * x["age"]) * x["typical"]
    per_band = 1.494 - 0.0131 * x["age"] - 0.2799 * x["typical"] - 0.2091 * x["male"]
    return expit(history + typical + per_band * (_risk_factor_band(x) + 1))


def _cacs_cl(x: Inputs) -> Array:
    band = _band(x["calcium"], _CALCIUM_BANDS)
    intercept = 0.0013 + _look_up(_CALCIUM_INTERCEPTS, band)
    weight = 0.2021 + _look_up(_CALCIUM_WEIGHTS, band)
    return intercept + weight * _rf_cl(x)


def _angina(x: Inputs) -> Array:
    """2 if typical, 1 if atypical, and else 0."""
    return 2 * x["typical"] + x["atypical"]


def _dyspnoea(x: Inputs) -> Array:
    return x.get("dyspnoea", np.zeros(len(x["age"])))


def _symptom_band(x: Inputs) -> Array:
    """As `_angina`, but dyspnoea counts as much as atypical angina."""
    angina = _angina(x)
    return np.where(angina == 0, _dyspnoea(x), angina)


def _risk_factor_band(x: Inputs) -> Array:
    return np.floor(np.sum([x[factor] for factor in RISK_FACTORS], axis=0) / 2)


def _both(first: Array, second: Array) -> Array:
    """One no settles it, even if the other is missing."""
    return np.where((first == 0) | (second == 0), 0, first * second)


def _band(values: Array, edges: tuple[int, ...]) -> Array:
    return np.where(np.isnan(values), np.nan, np.digitize(values, edges))


def _look_up(table: Array, *positions: Array) -> Array:
    index = tuple(np.nan_to_num(position).astype(int) for position in positions)
    return np.where(np.isnan(positions).any(axis=0), np.nan, table[index])


SCORES = {
    "diamond_forrester": Score("Updated Diamond-Forrester", _diamond_forrester, HISTORY),
    "cad_consortium_basic": Score("CAD Consortium, basic", _consortium_basic, HISTORY),
    "cad_consortium_clinical": Score(
        "CAD Consortium, clinical", _consortium_clinical, (*HISTORY, *RISK_FACTORS[:4])
    ),
    "esc_2019": Score("ESC 2019", _esc_2019, HISTORY, ("non_anginal", "dyspnoea"), ages=(30, np.inf)),
    "esc_2024": Score("ESC 2024", _esc_2024, (*HISTORY, *RISK_FACTORS), ("dyspnoea",), ages=(30, 80)),
    "rf_cl": Score("RF-CL", _rf_cl, (*HISTORY, *RISK_FACTORS), ("dyspnoea",)),
    "cacs_cl": Score("CACS-CL", _cacs_cl, (*HISTORY, *RISK_FACTORS, "calcium"), ("dyspnoea",)),
}

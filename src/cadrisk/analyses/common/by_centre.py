"""A model's performance in each centre, and its random-effects summary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from cadrisk.analyses.common.groups import measure_within
from cadrisk.analyses.common.section import Exhibit, interval
from cadrisk.arrays import Array, logit
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.plots.drawing import forest
from cadrisk.stats.inference import RandomEffects, Z, random_effects
from cadrisk.stats.metrics import BINARY
from cadrisk.stats.sample import Predicted


class _Measure(NamedTuple):
    ideal: float | None
    to_pooling_scale: Callable[[Array], Array]
    back: Callable[[Array], Array]


_MEASURES = {
    "roc_auc": _Measure(None, logit, expit),
    "calibration_slope": _Measure(1, np.asarray, np.asarray),
    "observed_expected": _Measure(1, lambda value: np.log(np.maximum(value, 1e-3)), np.exp),
}
_UNKNOWN = RandomEffects((np.nan, np.nan, np.nan), (np.nan, np.nan), np.nan)


@dataclass(frozen=True)
class ByCentre:
    centres: pd.DataFrame
    pooled: dict[str, RandomEffects]  # of each metric, on its own scale

    @classmethod
    def of(cls, evaluation: Evaluation, site: Array, repeats: Sequence[Predicted]) -> "ByCentre":
        centres = pd.DataFrame(
            {"centre": name} | measure_within(evaluation, site == name, list(_MEASURES), repeats)[0]
            for name in pd.unique(site[evaluation.tested])
        )
        return cls(centres, {name: _pool(centres, name) for name in _MEASURES})

    def exhibits(self, name: str, caption: str) -> list[Exhibit]:
        summary = {"centre": "Random-effects summary", "note": "summary"}
        summary |= {key: self.centres[key].sum() for key in ("rows", "events")}
        for metric, pooled in self.pooled.items():
            summary |= interval(metric, pooled.mean)
        table = pd.DataFrame([*self.centres.to_dict("records"), summary])
        measures = {metric: (BINARY[metric].label, measure.ideal) for metric, measure in _MEASURES.items()}
        draw = partial(forest, names="centre", measures=measures)
        caption += " Hollow points are small centres or the summary."
        spread = pd.DataFrame(
            [(metric, pooled.i_squared, *pooled.prediction) for metric, pooled in self.pooled.items()],
            columns=["metric", "i_squared", "prediction_from", "prediction_to"],
        )
        about_spread = (
            "I² is the share of the spread between centres that is not chance. The 95% prediction interval "
            "is where a new centre is expected."
        )
        return [
            Exhibit(name, caption, table, draw, show_table=True),
            Exhibit(f"{name}_heterogeneity", about_spread, spread),
        ]


def _pool(centres: pd.DataFrame, metric: str) -> RandomEffects:
    measure = _MEASURES[metric]
    columns = centres[[metric, f"{metric}_low", f"{metric}_high"]].to_numpy(float)
    values, lows, highs = measure.to_pooling_scale(columns).T
    variances = ((highs - lows) / (2 * Z)) ** 2
    usable = np.isfinite(values) & (variances > 0)
    if usable.sum() < 2:
        return _UNKNOWN
    pooled = random_effects(values[usable], variances[usable])
    mean, prediction = (tuple(measure.back(np.array(part))) for part in pooled[:2])
    return RandomEffects(mean, prediction, pooled.i_squared)

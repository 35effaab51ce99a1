"""Net benefit beside treating all and treating none."""

import numpy as np
import pandas as pd

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import Array
from cadrisk.config.schema import Share
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.plots import performance
from cadrisk.stats.bootstrap import Estimates
from cadrisk.stats.sample import Sample

_SHORTEST_RANGE = 5  # a threshold or two may stand out by chance


def analyse(evaluation: Evaluation, up_to: Share) -> Section:
    highest_percent = int(np.clip(round(up_to * 100), 2, 99))
    thresholds = np.arange(1, highest_percent + 1) / 100

    def treat_all(sample: Sample) -> Array:
        return 1 - (1 - sample.mean(sample.y)) / (1 - thresholds[:, None])

    curves = {
        evaluation.labels[model]: evaluation.estimate(lambda sample: sample.net_benefit(thresholds), repeats)
        for model, repeats in evaluation.predictions.items()
    }
    everyone = evaluation.estimate(treat_all, evaluation.primary_repeats)
    verdict = _verdict(curves[evaluation.primary_label], everyone, thresholds)
    curves |= {"Treat all": everyone, "Treat none": everyone - everyone}
    table = pd.concat(
        pd.DataFrame({"strategy": name, "threshold": thresholds}).join(
            pd.DataFrame(curve.table, columns=["net_benefit", "low", "high"])
        )
        for name, curve in curves.items()
    )
    text = [
        "The threshold is the risk at which a clinician would act. Net benefit counts true positives per "
        "patient, less false positives weighted by the odds of that threshold."
    ]
    caption = "Decision curves, with the 95% band of the first model."
    exhibit = Exhibit("decision_curve", caption, table, performance.decision_curves)
    return Section("Net benefit", text + which_question(evaluation), [exhibit], summary=[verdict])


def _verdict(model: Estimates, everyone: Estimates, thresholds: Array) -> str:
    beats_none = model.table[:, 1] > 0
    beats_all = (model - everyone).table[:, 1] > 0
    useful = np.flatnonzero(beats_none & beats_all)
    longest = max(np.split(useful, np.flatnonzero(np.diff(useful) > 1) + 1), key=len)
    if len(longest) < _SHORTEST_RANGE:
        return (
            "There is no range of thresholds in which acting on it clearly beats treating everyone or no one."
        )
    span = f"{thresholds[longest[0]]:.0%} to {thresholds[longest[-1]]:.0%}"
    if longest[-1] == len(thresholds) - 1:
        span += ", the highest examined"
    return f"Acting on it is clearly better than treating everyone or no one at thresholds from {span}."

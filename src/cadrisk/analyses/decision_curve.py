"""Net benefit beside treating all and treating none."""

from typing import Any

import numpy as np
import pandas as pd

from cadrisk.analyses.common.displays import of_any_grade
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import Array
from cadrisk.config.schema import Share
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.plots.drawing import BLUE, GREY, legend, line_style, single
from cadrisk.stats.metrics import net_benefit
from cadrisk.stats.sample import Sample


def analyse(evaluation: Evaluation, up_to: Share) -> Section:
    thresholds = np.arange(1, max(2, round(up_to * 100)) + 1).clip(max=99) / 100

    def treat_all(sample: Sample) -> Array:
        return 1 - (1 - sample.mean(sample.y)) / (1 - thresholds[:, None])

    curves = {
        evaluation.labels[model]: evaluation.estimate(lambda sample: net_benefit(sample, thresholds), repeats)
        for model, repeats in evaluation.predictions.items()
    }
    first = next(iter(curves.values()))
    everyone = curves["Treat all"] = evaluation.estimate(
        treat_all, evaluation.predictions[evaluation.primary]
    )
    curves["Treat none"] = everyone - everyone
    table = pd.concat(
        pd.DataFrame(found.table, columns=["net_benefit", "low", "high"]).assign(
            strategy=name, threshold=thresholds
        )
        for name, found in curves.items()
    )[["strategy", "threshold", "net_benefit", "low", "high"]]

    useful = np.flatnonzero((first.table[:, 1] > 0) & ((first - everyone).table[:, 1] > 0))
    longest = max(np.split(useful, np.flatnonzero(np.diff(useful) > 1) + 1), key=len)
    verdict = (
        "There is no range of thresholds in which acting on it clearly beats treating everyone or no one."
    )
    if len(longest) >= 5:  # a point or two may stand out by chance
        verdict = (
            "Acting on it is clearly better than treating everyone or no one at thresholds from "
            f"{thresholds[longest[0]]:.0%} to {thresholds[longest[-1]]:.0%}"
            f"{', the highest examined' * bool(longest[-1] == len(thresholds) - 1)}."
        )
    text = [
        "The threshold is the risk at which a clinician would act. "
        "Net benefit counts true positives per patient, "
        "less false positives weighted by the odds of that threshold."
    ]
    exhibit = Exhibit(
        "decision_curve", "Decision curves, with the 95% band of the first model.", table, _draw
    )
    return Section("Net benefit", text + of_any_grade(evaluation), [exhibit], summary=[verdict])


def _draw(figure: Any, table: pd.DataFrame) -> None:
    axes = single(figure)
    defaults = {
        "Treat all": {"color": GREY, "linestyle": "--"},
        "Treat none": {"color": GREY, "linestyle": ":"},
    }
    for at, (name, part) in enumerate(table.groupby("strategy", sort=False)):
        axes.plot(part["threshold"], part["net_benefit"], label=name, **defaults.get(name, line_style(at)))
        if at == 0:
            axes.fill_between(
                part["threshold"], part["low"], part["high"], color=BLUE, alpha=0.15, linewidth=0
            )
    top = table["high"].max()
    axes.set(xlim=(0, table["threshold"].max()), ylim=(-0.12 * top, 1.05 * top))
    axes.set(xlabel="Threshold risk", ylabel="Net benefit")
    legend(axes)

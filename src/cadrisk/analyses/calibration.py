"""Whether the risks can be taken at face value."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cadrisk.analyses.common.displays import calibration_points, draw_calibration, of_any_grade
from cadrisk.analyses.common.section import Exhibit, Section, interval
from cadrisk.arrays import ratio
from cadrisk.config.schema import Share
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.plots.drawing import BLUE, RED, legend, single
from cadrisk.stats.sample import Sample


def analyse(evaluation: Evaluation, strata: list[Share]) -> Section:
    curves = [
        calibration_points(evaluation, evaluation.labels[m], r) for m, r in evaluation.predictions.items()
    ]
    label, outcome = evaluation.labels[evaluation.primary], evaluation.cohort.outcome
    names = (f"Grade {outcome.names[0]}", "Higher grades") if outcome.graded else outcome.names
    exhibits = [
        Exhibit(
            "calibration",
            "Observed against predicted risk: a smooth curve with "
            "its 95% band, and tenths of risk as points.",
            pd.concat(curves),
            draw_calibration,
        ),
        Exhibit(
            "risk_distribution",
            f"{label}: held-out risks by outcome.",
            _distribution(evaluation),
            partial(_draw_distribution, names=names),
        ),
        Exhibit(
            "risk_strata", f"{label}: patients and outcomes by stratum of risk.", _strata(evaluation, strata)
        ),
    ]
    text = [
        "A calibrated model follows the diagonal: of the patients given a risk of 30%, 30% have the disease. "
        "A slope under 1 means that the risks are too extreme, and "
        "observed:expected under 1 that they are too high."
    ]
    return Section("Calibration", text + of_any_grade(evaluation), exhibits)


def _distribution(evaluation: Evaluation) -> pd.DataFrame:
    repeats = evaluation.predictions[evaluation.primary]
    risk = np.concatenate([repeat.risks[:, 0] for repeat in repeats])
    sick = np.concatenate([evaluation.cohort.y[repeat.rows] > 0 for repeat in repeats])
    edges = np.linspace(0, min(1, np.ceil(risk.max() * 10 + 1e-9) / 10), 21)
    shares = {
        name: np.histogram(risk[mask], edges)[0] / mask.sum()
        for name, mask in [("without", ~sick), ("with", sick)]
    }
    return pd.DataFrame({"risk_from": edges[:-1], "risk_to": edges[1:], **shares})


def _draw_distribution(figure: Any, table: pd.DataFrame, names: tuple[str, ...]) -> None:
    axes, edges = single(figure, 3, 5.6), [0, *table["risk_to"]]
    for name, colour, label in zip(("without", "with"), (BLUE, RED), names, strict=True):
        axes.stairs(100 * table[name], edges, color=colour, fill=True, alpha=0.25)
        axes.stairs(100 * table[name], edges, color=colour, linewidth=1.3, label=label)
    axes.set(xlim=(0, edges[-1]), xlabel="Predicted risk", ylabel="Share of the group (%)")
    legend(axes, beside=False)


def _strata(evaluation: Evaluation, cuts: list[float]) -> pd.DataFrame:
    edges = np.unique([0, *cuts, 1])

    def measure(sample: Sample) -> np.ndarray:
        inside = np.searchsorted(edges[1:-1], sample.risk, "right")[:, None] == np.arange(len(edges) - 1)
        share = sample.mean(inside)
        means = [ratio(sample.mean(inside * values[:, None]), share) for values in (sample.risk, sample.y)]
        return np.vstack([share * sample.total, *means])

    found = evaluation.estimate(measure, evaluation.predictions[evaluation.primary]).table
    return pd.DataFrame(
        {"risk": f"{low:.0%} to {high:.0%}", "rows": round(rows[0]), "mean_risk": risk[0]}
        | interval("observed", seen)
        for low, high, rows, risk, seen in zip(edges, edges[1:], *np.split(found, 3), strict=False)
    )

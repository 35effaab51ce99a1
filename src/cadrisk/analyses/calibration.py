"""Whether the risks can be taken at face value."""

from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from cadrisk.analyses.common.displays import calibration_points, pooled, which_question
from cadrisk.analyses.common.section import Exhibit, Section, interval
from cadrisk.arrays import Array, ratio
from cadrisk.config.schema import Share
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.plots import performance
from cadrisk.stats.sample import Sample

_BINS = 20


def analyse(evaluation: Evaluation, strata: list[Share]) -> Section:
    label = evaluation.primary_label
    outcome = evaluation.cohort.outcome
    names = (f"Grade {outcome.names[0]}", "Higher grades") if outcome.graded else outcome.names
    curves = pd.concat(
        calibration_points(evaluation, evaluation.labels[model], repeats)
        for model, repeats in evaluation.predictions.items()
    )
    exhibits = [
        Exhibit(
            "calibration",
            "Observed against predicted risk: a smooth curve with its 95% band, and tenths of risk as "
            "points.",
            curves,
            performance.calibration,
        ),
        Exhibit(
            "risk_distribution",
            f"{label}: held-out risks by outcome.",
            _distribution(evaluation),
            partial(performance.risk_distribution, names=names),
        ),
        Exhibit(
            "risk_strata", f"{label}: patients and outcomes by stratum of risk.", _strata(evaluation, strata)
        ),
    ]
    text = [
        "A calibrated model follows the diagonal: of the patients given a risk of 30%, 30% have the outcome. "
        "A slope under 1 means that the risks are too extreme, and observed:expected under 1 that they are "
        "too high."
    ]
    return Section("Calibration", text + which_question(evaluation), exhibits)


def _distribution(evaluation: Evaluation) -> pd.DataFrame:
    rows = pooled(evaluation, evaluation.primary_repeats)
    next_tenth = np.ceil(rows["risk"].max() * 10 + 1e-9) / 10
    edges = np.linspace(0, min(1, next_tenth), _BINS + 1)
    table = pd.DataFrame({"risk_from": edges[:-1], "risk_to": edges[1:]})
    for answer, name in enumerate(("without", "with")):
        group = rows[rows["answer"] == answer]
        table[name] = np.histogram(group["risk"], edges, weights=group["weight"])[0] / group["weight"].sum()
    return table


def _strata(evaluation: Evaluation, cuts: list[float]) -> pd.DataFrame:
    edges = np.unique([0, *cuts, 1])

    def inside(risk: Array) -> Array:
        return np.searchsorted(edges[1:-1], risk, "right")[:, None] == np.arange(len(edges) - 1)

    def observed(sample: Sample) -> Array:
        strata = inside(sample.risk)
        return ratio(sample.mean(strata * sample.y[:, None]), sample.mean(strata))

    repeats = evaluation.primary_repeats
    risk = pooled(evaluation, repeats)["risk"].to_numpy()
    sizes = inside(risk).sum(axis=0)
    return pd.DataFrame(
        {
            "risk": [f"{low:.0%} to {high:.0%}" for low, high in pairwise(edges)],
            "rows": (sizes / len(repeats)).round().astype(int),
            "mean_risk": ratio(risk @ inside(risk), sizes),
            **interval("observed", evaluation.estimate(observed, repeats).table.clip(0, 1).T),
        }
    )

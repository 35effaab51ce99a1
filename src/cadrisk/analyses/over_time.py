"""With follow-up: performance before the horizon, and the observed risk of each group of predicted risk."""

from functools import partial

import numpy as np
import pandas as pd

from cadrisk.analyses.common.section import Exhibit, Section, intervals
from cadrisk.arrays import Array
from cadrisk.config.schema import Few
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.outcomes.follow_up import FollowUp
from cadrisk.plots import follow_up as plots
from cadrisk.stats.survival import observed_risk

_METRICS = ("roc_auc", "brier")
_POINTS = 61  # of a curve: a grid, so that its steps give away no patient's time
_FEWEST_EVENTS = 5


def analyse(evaluation: Evaluation, groups: Few) -> Section | None:
    observed = evaluation.observed
    if not isinstance(observed, FollowUp):
        return None
    outcome = evaluation.cohort.outcome
    xlabel = f"Follow-up ({outcome.unit})"
    exhibits = [
        Exhibit(
            "risk_curves",
            f"{evaluation.primary_label}: the observed risk ({observed.estimator}) in groups of held-out "
            "risk, with the numbers at risk. Points mark each group's mean predicted risk.",
            _risk_curves(evaluation, observed, groups),
            partial(plots.risk_curves, xlabel=xlabel),
        ),
        Exhibit(
            "over_time",
            "ROC-AUC and Brier score for the event by each time, with 95% intervals.",
            _performance(evaluation, observed),
            partial(plots.over_time, xlabel=xlabel),
        ),
    ]
    text = ["The Brier score grows with time because events add up. Compare models at one time."]
    return Section("Over time", text, exhibits)


def _performance(evaluation: Evaluation, observed: FollowUp) -> pd.DataFrame:
    rows = []
    for model, repeats in evaluation.predictions.items():
        for question, time in reversed(list(enumerate(observed.times))):
            answers, _ = observed.answers(question)
            is_predicted = not np.isnan(repeats[0].risks[:, question]).any()
            if question == 0:
                values = np.array([evaluation.metric(model, metric) for metric in _METRICS])
            elif is_predicted and answers[evaluation.tested].sum() >= _FEWEST_EVENTS:
                values = evaluation.measure(_METRICS, repeats, question=question).table
            else:
                continue
            rows.append({"model": evaluation.labels[model], "time": time} | intervals(_METRICS, values))
    return pd.DataFrame(rows)


def _risk_curves(evaluation: Evaluation, observed: FollowUp, groups: int) -> pd.DataFrame:
    predicted = evaluation.primary_repeats[0]
    risk = predicted.risks[:, 0]
    cuts = np.quantile(risk, np.arange(1, groups) / groups)
    group = np.searchsorted(cuts, risk)
    grid = np.linspace(0, observed.horizon, _POINTS)
    frames = []
    for number in np.unique(group)[::-1]:
        rows = predicted.rows[group == number]
        time = observed.time[rows]
        columns = {
            "group": _name(cuts, number),
            "time": grid,
            "observed_risk": observed_risk(time, observed.status[rows]).at(grid),
            "at_risk": len(rows) - np.searchsorted(np.sort(time), grid),
            "predicted_at_horizon": risk[group == number].mean(),
        }
        frames.append(pd.DataFrame(columns).query("at_risk > 0"))
    return pd.concat(frames)


def _name(cuts: Array, number: int) -> str:
    if not len(cuts):
        return "All"
    if number == 0:
        return f"Up to {cuts[0]:.1%}"
    if number == len(cuts):
        return f"Over {cuts[-1]:.1%}"
    return f"{cuts[number - 1]:.1%} to {cuts[number]:.1%}"

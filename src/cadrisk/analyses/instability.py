"""Riley and Collins's instability: the whole development redone on bootstrap samples."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import sample_rows
from cadrisk.engine.fits import Data
from cadrisk.evaluation.evaluation import Development
from cadrisk.folds.splits import Split, inner_folds
from cadrisk.plots.drawing import BLUE, GREY, panels


def analyse(evaluation: Development, refits: PositiveInt) -> Section:
    cohort, config, model = evaluation.cohort, evaluation.config, evaluation.primary
    random, shown = np.random.default_rng(config.seed), sample_rows(np.arange(len(cohort)), 2000, config.seed)
    final = evaluation.final_model(model)
    own = final.risks(cohort.X[shown])
    risks, calls = [], []
    for _ in range(refits):
        drawn = np.bincount(random.integers(cohort.patients, size=cohort.patients), minlength=cohort.patients)
        rows = np.r_[np.repeat(np.arange(len(cohort)), drawn[cohort.patient]), shown]
        train, test = np.split(np.arange(len(rows)), [-len(shown)])
        # Copies of a patient share a number, so they stay in one inner fold.
        folds = config.validation.inner or config.validation.folds
        inner = inner_folds(train, cohort.y[rows], cohort.patient[rows], folds, config.seed)
        (fold,) = evaluation.develop_again(
            model, Data(cohort.X[rows], cohort.y[rows]), [Split(train, test, inner)]
        )
        risks.append(fold.decision.risks(fold.developed.test))
        calls.append(fold.decision.call(risks[-1]))
    refitted = np.array(risks)[:, :, 0]
    low, high = np.quantile(refitted, [0.025, 0.975], axis=0)
    table = pd.DataFrame({"risk": own[:, 0], "low": low, "high": high})
    table["mean_absolute_change"] = np.abs(refitted - own[:, 0]).mean(axis=0)
    table["calls_changed"] = (np.array(calls) != final.decision_.call(own)).mean(axis=0)
    text = [
        f"{evaluation.labels[model]} was developed again, tuning "
        f"and threshold included, on {refits} bootstrap "
        f"samples. Over {len(shown):,} rows, a risk moves by "
        f"{100 * table['mean_absolute_change'].mean():.1f} "
        f"percentage points on average, and {table['calls_changed'].mean():.1%} of calls change."
    ]
    caption = "Each patient's 95% range of refitted risks, and the share of refits that change their call."
    return Section("Instability", text, [Exhibit("instability", caption, table.sort_values("risk"), _draw)])


def _draw(figure: Any, table: pd.DataFrame) -> None:
    left, right = panels(figure, 2, 3)
    left.vlines(table["risk"], table["low"], table["high"], color=BLUE, alpha=0.2, linewidth=0.6)
    left.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=0.8)
    right.scatter(table["risk"], table["calls_changed"], 6, BLUE, alpha=0.5, linewidths=0)
    left.set(xlabel="Risk from the final model", ylabel="Risk from refitted models")
    right.set(xlabel="Risk from the final model", ylabel="Share of refits that change the call")

"""Riley and Collins's instability: the whole development redone on bootstrap samples."""

from typing import Any

import numpy as np
import pandas as pd

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import Array, sample_rows
from cadrisk.config.schema import Repeats
from cadrisk.engine.training import Fold
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import Study
from cadrisk.folds.splits import Split, inner_folds
from cadrisk.plots.drawing import BLUE, guide, panels

_MOST_SHOWN = 2000


def analyse(study: Study, refitter: Refitter, refits: Repeats) -> Section:
    random = np.random.default_rng(study.config.seed)
    shown = sample_rows(np.arange(len(study.cohort)), _MOST_SHOWN, study.config.seed)
    final = refitter.final_model(study.primary)
    risks = final.risks(study.cohort.X[shown])
    folds = [_refit(study, refitter, shown, random) for _ in range(refits)]
    refitted = np.array([fold.risks[:, 0] for fold in folds])
    calls = np.array([fold.decision.call(fold.risks) for fold in folds])
    table = pd.DataFrame(
        {
            "risk": risks[:, 0],
            "low": np.quantile(refitted, 0.025, axis=0),
            "high": np.quantile(refitted, 0.975, axis=0),
            "mean_absolute_change": np.abs(refitted - risks[:, 0]).mean(axis=0),
            "calls_changed": (calls != final.call(risks)).mean(axis=0),
        }
    )
    text = [
        f"{study.primary_label} was developed again, tuning and threshold included, on {refits} bootstrap "
        f"samples. Over {len(shown):,} rows, a risk moves by "
        f"{100 * table['mean_absolute_change'].mean():.1f} percentage points on average, and "
        f"{table['calls_changed'].mean():.1%} of calls change."
    ]
    caption = "Each patient's 95% range of refitted risks, and the share of refits that change their call."
    return Section("Instability", text, [Exhibit("instability", caption, table.sort_values("risk"), _draw)])


def _refit(study: Study, refitter: Refitter, shown: Array, random: np.random.Generator) -> Fold:
    """Trains on one bootstrap sample of patients, and predicts the `shown` rows."""
    cohort = study.cohort
    times = np.bincount(random.integers(cohort.patients, size=cohort.patients), minlength=cohort.patients)
    drawn = np.repeat(np.arange(len(cohort)), times[cohort.patient])
    rows = np.r_[drawn, shown]
    train, test = np.split(np.arange(len(rows)), [len(drawn)])
    # Copies of a patient share a number, so they stay in one inner fold.
    folds = study.config.validation.inner or study.config.validation.folds
    inner = inner_folds(train, cohort.y[rows], cohort.patient[rows], folds, study.config.seed)
    (fold,) = refitter.again(study.primary, [Split(train, test, inner)], refitter.data.take(rows))
    return fold


def _draw(figure: Any, table: pd.DataFrame) -> None:
    left, right = panels(figure, 2, height=3)
    left.vlines(table["risk"], table["low"], table["high"], color=BLUE, alpha=0.2, linewidth=0.6)
    left.plot([0, 1], [0, 1], **guide())
    right.scatter(table["risk"], table["calls_changed"], s=6, color=BLUE, alpha=0.5, linewidths=0)
    left.set(xlabel="Risk from the final model", ylabel="Risk from refitted models")
    right.set(xlabel="Risk from the final model", ylabel="Share of refits that change the call")

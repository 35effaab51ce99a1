"""The bootstrap's speed, and how often its intervals cover the truth."""

from dataclasses import dataclass, replace

import joblib
import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

from cadrisk.stats.bootstrap import Bootstrap
from cadrisk.stats.metrics import BINARY
from cadrisk.stats.sample import Sample
from measure import race, refitter_of, report, seconds
from rivals.intervals import intervals

COHORTS = 200
PATIENTS = 300
NEW_PATIENTS = 30_000
HORIZON = 5
_EFFECTS = np.array([0.8, 0.6, -0.5, 0.4, 0.3, -0.2])


def bootstrap():
    random = np.random.default_rng(0)
    risk = random.random(920)
    y = (random.random(920) < risk) * 1
    rows = np.arange(920)
    names = ("accuracy", "precision", "recall", "specificity", "f1", "roc_auc", "pr_auc", "brier")

    def ours():
        return Bootstrap(rows, rows, 2000, 0).measure([BINARY[name] for name in names], [Sample.of(y, risk)])

    theirs = seconds(lambda: intervals(y, risk, n_jobs=1))
    race("2,000-sample intervals of eight metrics", seconds(ours, 5), theirs, 30)


@dataclass(frozen=True)
class Case:
    name: str
    strength: float = 1.0  # of the effects
    prevalence: float = 0.38
    predictors: int = 10

    def patients(self, random, count):
        """Their predictors, and their true risks."""
        X = random.normal(size=(count, self.predictors)) + 0.5 * random.normal(size=(count, 1))
        log_odds = self.strength * X[:, : len(_EFFECTS)] @ _EFFECTS
        intercept = brentq(lambda shift: expit(log_odds + shift).mean() - self.prevalence, -10, 10)
        return X, expit(log_odds + intercept)


EASY = Case("easy")
CASES = (
    EASY,
    Case("30 events", strength=0.7, prevalence=0.1),
    Case("weak signal", strength=0.25),
    Case("no signal", strength=0),
    Case("50 predictors", strength=0.7, predictors=50),
)


def coverage():
    """The default protocol with logistic regression. The truth is the final model in new patients."""
    _report_coverage(followed=False)


def follow_up_coverage():
    """The same with Cox regression, and half of the event-free censored before the horizon."""
    _report_coverage(followed=True)


def _report_coverage(*, followed):
    for case in CASES:
        trials = (joblib.delayed(trial)(case, seed, followed=followed) for seed in range(COHORTS))
        mean = pd.DataFrame(joblib.Parallel(-1)(trials)).mean()
        what = f"{'Follow-up' if followed else 'Yes/no'}, {case.name} (true AUC {mean.truth:.2f})"
        report(
            what,
            f"covers AUC {mean.auc:.1%}, Brier {mean.brier:.1%}; bias {mean.bias:+.4f}",
            "90%; 0.01",
            min(mean.auc, mean.brier) >= 0.9 and abs(mean.bias) < 0.01,
        )
        widening = mean.width / mean.pooled_width
        report(
            "  against pooled scoring",
            f"{widening:.2f}x as wide; that covers {mean.pooled_auc:.1%}, bias {mean.pooled_bias:+.4f}",
            "1.4x" if case is EASY else "",
            case is not EASY or widening <= 1.4,
        )


def trial(case, seed, *, followed):
    random = np.random.default_rng(seed)
    X, risk = case.patients(random, PATIENTS + NEW_PATIENTS)
    time = HORIZON * random.exponential(size=len(X)) / -np.log1p(-risk)
    y = time <= HORIZON
    table = pd.DataFrame(X[:PATIENTS]).add_prefix("x").assign(cad=y[:PATIENTS])
    settings = ["dataset=file", "dataset.target=cad", "analyses=[]", "engine.workers=1", "models=[logistic]"]
    if followed:
        left = random.uniform(0, 2 * HORIZON, PATIENTS)
        table = table.assign(cad=time[:PATIENTS] <= left, years=np.minimum(time[:PATIENTS], left))
        settings += ["dataset.time=years", f"dataset.horizon={HORIZON}", "models=[cox]"]
    names = ",".join(table.columns[: case.predictors])
    refitter = refitter_of(*settings, f"dataset.confirm=[{names}]", table=table)
    study = refitter.study

    new_risks = refitter.final_model(study.primary).risk(X[PATIENTS:])
    true_auc = roc_auc_score(y[PATIENTS:], new_risks)
    true_brier = brier_score_loss(y[PATIENTS:], new_risks)
    auc, brier = study.measure(["roc_auc", "brier"], study.primary_repeats).table
    as_pooled = [replace(one, is_scored_by_fold=False, refit_share=0) for one in study.primary_repeats]
    (pooled,) = study.estimate(Sample.auc, as_pooled).table
    return {
        "truth": true_auc,
        "auc": auc[1] <= true_auc <= auc[2],
        "brier": brier[1] <= true_brier <= brier[2],
        "bias": auc[0] - true_auc,
        "width": auc[2] - auc[1],
        "pooled_auc": pooled[1] <= true_auc <= pooled[2],
        "pooled_bias": pooled[0] - true_auc,
        "pooled_width": pooled[2] - pooled[1],
    }

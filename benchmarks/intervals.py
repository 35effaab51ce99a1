"""The bootstrap's speed, and how often its intervals cover the truth."""

import joblib
import numpy as np
import pandas as pd
from scipy.special import expit

from cadrisk.stats.bootstrap import Bootstrap
from cadrisk.stats.metrics import BINARY
from cadrisk.stats.sample import Sample
from measure import develop, race, report, seconds
from rivals.intervals import intervals


def bootstrap():
    random, rows = np.random.default_rng(0), np.arange(920)
    risk = random.random(920)
    y = (random.random(920) < risk) * 1
    names = ("accuracy", "precision", "recall", "specificity", "f1", "roc_auc", "pr_auc", "brier")

    def ours():
        predicted = [Sample.of(y, risk).predicted]
        return (
            Bootstrap(y, rows, rows, 2000, 0)
            .estimate(lambda s: [BINARY[n].formula(s) for n in names], predicted)
            .table
        )

    theirs = seconds(lambda: intervals(y, risk, n_jobs=1))
    race("2,000-sample intervals of eight metrics", seconds(ours, 5), theirs, 30)


def _simulate(random, n):
    X = random.normal(size=(n, 10)) + 0.5 * random.normal(size=(n, 1))
    return X, (random.random(n) < expit(X @ [0.8, 0.6, -0.5, 0.4, 0.3, -0.2, 0, 0, 0, 0] - 0.6)) * 1


def _covered(seed):
    random = np.random.default_rng(seed)
    (X, y), (new_X, new_y) = _simulate(random, 300), _simulate(random, 100_000)
    table = pd.DataFrame(X).add_prefix("x").assign(cad=y)
    ours = develop(
        "dataset=file",
        "dataset.target=cad",
        "models=[logistic]",
        "analyses=[]",
        "engine.workers=1",
        table=table,
    )
    truth, formulas = (
        Sample.of(new_y, ours.final_model("logistic").risks(new_X)),
        [BINARY[n].formula for n in ("roc_auc", "brier")],
    )
    found = ours.bootstrap.estimate(
        lambda sample: [formula(sample) for formula in formulas], ours.predictions["logistic"]
    )
    return [
        low <= formula(truth)[0] <= high
        for formula, (_, low, high) in zip(formulas, found.table, strict=True)
    ]


def coverage():
    """500 cohorts of 300 with the default protocol. The truth is the final model in 100,000 new patients."""
    shares = np.mean(joblib.Parallel(-1)(joblib.delayed(_covered)(seed) for seed in range(500)), axis=0)
    for name, share in zip(("AUC", "Brier"), shares, strict=True):
        report(f"Coverage of the 95% {name} interval", f"{share:.1%}", "at least 90%", share >= 0.9)

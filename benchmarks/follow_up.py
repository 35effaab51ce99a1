"""Risk over time against scikit-survival, on shared folds, and at scale against a yes/no run."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd

from cadrisk.config.locations import data_folder
from cohorts import FOLLOWED, OUTCOME, Source
from measure import CADRISK, develop, process, race, report, with_pool
from rivals import survival

_NAMES = (
    """Framingham grace TRACE prostate actg survival/gbsg survival/pbc survival/mgus2 survival/rotterdam"""
)
SOURCES = [Source("whas500", time="time"), *(source for source in FOLLOWED if source.name in _NAMES.split())]
_NO_PREDICTORS = ["id", "pid", "los"]
_TIMED_FROM = 2000
_LARGE = 70_000


def tables():
    """Each cohort's name and table, with its columns `time` and `outcome`."""
    for source in SOURCES:
        yield source.name, source.load().rename(columns={source.time: "time"})
    if (smart := data_folder() / "follow-up/smart.csv").is_file():
        yield "SMART", pd.read_csv(smart).rename(columns={"TEVENT": "time", "EVENT": OUTCOME})


def settings(table):
    """The horizon is when two thirds of the events have happened."""
    horizon = table.time[table[OUTCOME] == 1].quantile(2 / 3)
    predictors = ",".join(f"'{name}'" for name in table.columns.drop(["time", OUTCOME]))
    return [
        *("dataset=file", f"dataset.target={OUTCOME}", "dataset.time=time", f"dataset.horizon={horizon}"),
        *(f"dataset.confirm=[{predictors}]", "models=[recommended]", "validation.repeats=1", "analyses=[]"),
    ]


@with_pool
def follow_up(pool):
    """Our time includes tuning, a threshold and the final model. The rivals only fit each fold once."""
    rows = []
    for name, table in tables():
        table = table.drop(columns=_NO_PREDICTORS, errors="ignore").dropna(subset="time")
        start = time.perf_counter()
        study = develop(*settings(table), table=table, pool=pool)
        results = {"recommended": (study.primary_repeats[0], time.perf_counter() - start)}
        results |= {rival: by_rival(rival, study) for rival in survival.MODELS}
        for model, (predicted, taken) in results.items():
            scores = {metric: study.point(metric, [predicted]) for metric in ("roc_auc", "brier")}
            rows.append({"cohort": name, "model": model, "seconds": taken, **scores})
        aucs = ", ".join(f"{row['roc_auc']:.3f}" for row in rows[-len(results) :])
        report(f"{name}, {len(table):,} patients: AUC of ours, Cox, forest, boosting", aucs)
        if len(table) >= _TIMED_FROM:
            race("  against the forest", results["recommended"][1], results["forest"][1], 3)

    means = pd.DataFrame(rows).groupby("model")[["roc_auc", "brier"]].mean()
    ours = means.loc["recommended"]
    rivals = means.drop("recommended")
    gain = ours.roc_auc - rivals.roc_auc.max()
    against = f"{ours.roc_auc:.4f} against {rivals.roc_auc.max():.4f} ({rivals.roc_auc.idxmax()})"
    report("Mean AUC against the best rival", against, "+0.005", gain >= 0.005)
    against = f"{ours.brier:.4f} against {rivals.brier.min():.4f} ({rivals.brier.idxmin()})"
    report("Mean Brier score against the best rival", against, "lower", ours.brier < rivals.brier.min())


def by_rival(name, study):
    """Its held-out predictions on the study's folds, and its seconds."""
    cohort = study.cohort
    ours = study.primary_repeats[0]
    categorical = [bool(column.levels) for column in cohort.columns]
    start = time.perf_counter()
    risks = survival.held_out_risks(
        name,
        cohort.X,
        categorical,
        cohort.times.time,
        cohort.times.status == 1,
        ours.fold,
        cohort.outcome.horizon,
    )
    return replace(ours, risks=risks[:, None]), time.perf_counter() - start


def follow_up_at_scale():
    """Default runs with their reports, on the same simulated patients with and without their times."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(_LARGE, 8)).round(2)).add_prefix("x")
    table = table.join(pd.DataFrame(random.integers(2, size=(_LARGE, 4))).add_prefix("b"))
    hazard = 0.03 * np.exp(table.iloc[:, :4].sum(axis=1) / 3 + 0.5 * table.b0)
    event_time = random.exponential(1 / hazard)
    left = random.uniform(0, 12, _LARGE)
    table.assign(event=event_time <= 5).to_csv("yes_no.csv", index=False)
    table.assign(event=event_time <= left, years=np.minimum(event_time, left).round(3)).to_csv(
        "timed.csv", index=False
    )

    run = (*CADRISK, "run", "dataset.target=event")
    plain = process(*run, "dataset.path=yes_no.csv")
    timed = process(*run, "dataset.path=timed.csv", "dataset.time=years", "dataset.horizon=5")
    report(
        f"{_LARGE:,} patients with follow-up, against yes/no",
        f"{timed.seconds:.0f} s against {plain.seconds:.0f} s; {timed.gigabytes:.2f} GB",
        "3 times; 4 GB",
        timed.seconds < 3 * plain.seconds and timed.gigabytes < 4,
    )

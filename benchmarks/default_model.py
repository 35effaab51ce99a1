"""`recommended` against logistic regression and AutoGluon, on twenty public cohorts with shared folds.

An outcome over time is read here as yes/no without its time. That is no way to a risk, but a fair task for a
classifier.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cadrisk.config.locations import data_folder
from cohorts import OUTCOME, SOURCES, Source
from measure import HERE, develop, process, report, with_pool

# The default model was chosen on the first ten, and on samples of some of them.
CHOSEN_ON = "uci z_alizadeh Duke cardio_train whas500 smarto rhc Framingham TRACE dataOvarian1"
HELD_OUT = """MASS/Pima.te chop survival/pbc medicaldata/indo_rct causaldata/nhefs survival/rotterdam
    DAAG/headInjury DAAG/monica survival/flchain survival/nafld1"""
FOLDS = 3
SECONDS = int(os.environ.get("AUTOGLUON_SECONDS", 60))  # for each fold, on one core
_MOST_COLUMNS = 500
_NO_PREDICTORS = ["id", "pid", "seqn", "los", "time", "bleed", "hosp"]
_METRICS = ["roc_auc", "log_loss"]
_MARGIN = 0.005


def table_of(name):
    if name == "Duke":
        table = pd.read_csv(data_folder() / "wild/acath.csv").drop(columns="tvdlm")
        return table.rename(columns={"sigdz": OUTCOME})
    if name == "cardio_train":
        table = pd.read_csv(data_folder() / "wild/cardio_train.csv", sep=";").drop(columns="id")
        return table.rename(columns={"cardio": OUTCOME})
    source = next((source for source in SOURCES if source.name == name), Source(name))
    table = source.load().drop(columns=[source.time, *_NO_PREDICTORS], errors="ignore")
    return table[[*table.columns.drop(OUTCOME)[:_MOST_COLUMNS], OUTCOME]]


def study_of(name, *overrides, pool=None):
    settings = [
        f"validation.folds={FOLDS}",
        "validation.repeats=1",
        "analyses=[]",
        "save_models=false",
        *overrides,
    ]
    if name in ("uci", "z_alizadeh"):
        return develop(f"dataset={name}", *settings, pool=pool)
    table = table_of(name)
    predictors = ",".join(f"'{column}'" for column in table.columns.drop(OUTCOME))
    dataset = ("dataset=file", f"dataset.target={OUTCOME}", f"dataset.confirm=[{predictors}]")
    return develop(*dataset, *settings, table=table, pool=pool)


@with_pool
def default_model(pool):
    """Against logistic regression, on both halves."""
    for half, names in {"chosen on": CHOSEN_ON, "held out": HELD_OUT}.items():
        scores = {}
        for name in names.split():
            study = study_of(name, pool=pool)
            scores[name] = _scores(name, study, study.predictions)
        _verdict(half, pd.concat(scores, names=["cohort", "model"]))


@with_pool
def autogluon(pool):
    """On the held-out half. AutoGluon pins other library versions, so AUTOGLUON_PYTHON names its Python."""
    studies = {}
    for name in HELD_OUT.split():
        start = time.perf_counter()
        studies[name] = study_of(name, pool=pool)
        report(f"{name}: both of ours, tuned, on all cores", f"{time.perf_counter() - start:.0f} s")
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        theirs = list(threads.map(_by_autogluon, studies, studies.values()))
    scores = {
        name: _scores(name, study, study.predictions | {"AutoGluon": [predicted]})
        for (name, study), predicted in zip(studies.items(), theirs, strict=True)
    }
    _verdict("held out", pd.concat(scores, names=["cohort", "model"]))


def _by_autogluon(name, study):
    cohort = study.cohort
    ours = study.primary_repeats[0]
    table = pd.DataFrame(cohort.X).add_prefix("x")
    for position, column in enumerate(cohort.columns):
        if column.levels:
            table[f"x{position}"] = table[f"x{position}"].map("level {:g}".format, na_action="ignore")
    path = Path(f"{Path(name).name}.csv")
    table.assign(outcome=cohort.y, fold=ours.fold).to_csv(path, index=False)
    risks = path.with_suffix(".npy")
    process(os.environ["AUTOGLUON_PYTHON"], HERE / "rivals/autogluon_folds.py", path, SECONDS, risks)
    return replace(ours, risks=np.load(risks)[:, None])


def _scores(name, study, predictions):
    scores = pd.DataFrame(
        [[study.point(metric, repeats) for metric in _METRICS] for repeats in predictions.values()],
        index=list(predictions),
        columns=_METRICS,
    )
    shown = "; ".join(f"{model} {auc:.4f}, {loss:.4f}" for model, (auc, loss) in scores.iterrows())
    report(f"{name}, {len(study.cohort):,} by {len(study.cohort.columns)}: AUC, log loss", shown)
    return scores


def _verdict(half, scores):
    aucs = scores["roc_auc"].unstack()
    ours = aucs.pop("recommended")
    for rival, theirs in aucs.items():
        gain = (ours - theirs).mean()
        report(f"Mean AUC over {rival}, {half}", f"{gain:+.4f}", f"+{_MARGIN}", gain >= _MARGIN)
    gaps = ours - aucs.max(axis=1)
    worst = f"{gaps.min():+.4f} in {gaps.idxmin()}"
    report(f"Worst AUC against the better rival, {half}", worst, f"-{_MARGIN}", gaps.min() >= -_MARGIN)
    ranks = scores["log_loss"].unstack().rank(axis=1).mean()
    shown = ", ".join(f"{model} {rank:.1f}" for model, rank in ranks.items())
    report(f"Mean rank in log loss, {half}", shown, "the best", ranks.idxmin() == "recommended")

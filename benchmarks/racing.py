"""What racing and CatBoost's default grid cost in accuracy, against the whole of study A's grid.

None of these cohorts helped to choose the race's rule or the default grid. Nothing here is timed.
"""

import pandas as pd

from cadrisk.cohort.load import load_cohort
from cadrisk.config.compose import compose
from cadrisk.config.locations import data_folder
from cadrisk.engine.pool import Pool
from cadrisk.engine.queue import Engine
from cadrisk.evaluation.study import run_study
from cadrisk.folds.schemes import make_scheme
from cohorts import OUTCOME, SOURCES
from measure import report

_FROM_PACKAGES = "grace TRACE Framingham actg survival/mgus2 MASS/biopsy DAAG/headInjury"
_NO_PREDICTORS = ["id", "los"]
_MOST_AUC_LOST = 0.002

_ONCE = ("models=[catboost]", "validation.repeats=1", "analyses=[]", "save_models=false")
_STUDY_A = (
    "models.catboost.base=catboost_plain",
    "models.catboost.grid={iterations:[300,500,700],depth:[4,6,8],learning_rate:[0.01,0.05,0.1]}",
)
SEARCHES = {
    "grid": _STUDY_A,
    "race": (*_STUDY_A, "search=race"),
    "grid on accuracy": (*_STUDY_A, "search.metric=accuracy"),
    "race on accuracy": (*_STUDY_A, "search.metric=accuracy", "search=race"),
    "default grid": (),
    "default grid, raced": ("search=race",),
}


def cohorts():
    """Each cohort's name, its settings, and its table unless it is a named one."""
    yield "UCI", ["dataset=uci"], None
    for source in SOURCES:
        if source.name in _FROM_PACKAGES.split():
            table = source.load().drop(columns=[source.time, *_NO_PREDICTORS], errors="ignore")
            yield source.name, _settings(table), table
    if (duke := data_folder() / "wild/acath.csv").is_file():
        table = pd.read_csv(duke).drop(columns="tvdlm").rename(columns={"sigdz": OUTCOME})
        yield "Duke", _settings(table), table
    yield "Z-Alizadeh Sani", ["dataset=z_alizadeh"], None


def _settings(table):
    predictors = ",".join(f"'{name}'" for name in table.columns.drop(OUTCOME))
    return [
        "dataset=file",
        f"dataset.target={OUTCOME}",
        "dataset.positive=1",
        f"dataset.confirm=[{predictors}]",
    ]


def _scores(settings, table):
    """Each search's AUC and log loss on one cohort. They share an engine, so that no fit is done twice."""
    shared = compose([*settings, *_ONCE]).config
    cohort = load_cohort(shared.dataset, table)
    scheme = make_scheme(shared.validation, cohort, shared.seed)
    scores = {}
    with Pool() as pool, Engine(shared.engine, pool) as engine:
        for search, overrides in SEARCHES.items():
            study = run_study(compose([*settings, *_ONCE, *overrides]).config, cohort, scheme, engine)
            for metric in ("roc_auc", "log_loss"):
                scores[metric, search] = study.point(metric, study.primary_repeats)
    return pd.Series(scores)


def search_accuracy():
    scores = pd.DataFrame({name: _scores(settings, table) for name, settings, table in cohorts()})
    means = scores.mean(axis=1)
    for metric in ("roc_auc", "log_loss"):
        print(scores.assign(mean=means).loc[metric].T.round(4).to_string(), f"({metric})\n")

    over = f"over {len(scores.columns)} cohorts"
    for raced, whole in [("race", "grid"), ("race on accuracy", "grid on accuracy")]:
        ours, theirs = means["roc_auc"][[raced, whole]]
        result = f"{ours:.4f} against {theirs:.4f}"
        met = ours >= theirs - _MOST_AUC_LOST
        report(f"Mean AUC {over}: {raced}", result, f"at most {_MOST_AUC_LOST} lower", met)
    ours, theirs = means["log_loss"][["default grid", "grid"]]
    result = f"{ours:.4f} against {theirs:.4f}"
    report(
        f"Mean log loss {over}: CatBoost's default grid", result, "no worse than study A's", ours <= theirs
    )

"""Short models: on noise, among many columns, on Z-Alizadeh Sani, and against GridSearchCV's lasso."""

import time
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cadrisk.engine import tasks
from measure import develop, race, report
from rivals.nested import encoder, held_out_risks

ONCE = ("validation.repeats=1", "engine.workers=1", "analyses=[]")
_FILE = ("dataset=file", "dataset.target=outcome", *ONCE)
_COLUMNS = 500
_SEEDS = range(3)


def selection():
    noise()
    needles()
    z_alizadeh()
    lasso_speed()


def wide(patients, true, seed):
    """Independent columns, of which the first `true` have an odds ratio of 1.65 for each SD."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(patients, _COLUMNS)).round(3)
    outcome = random.random(patients) < expit(0.5 * X[:, :true].sum(axis=1))
    return pd.DataFrame(X).add_prefix("x").assign(outcome=outcome.astype(int))


def noise():
    models = ("models=[lasso,logistic,points]", "models.logistic.max_predictors=8")
    studies = [develop(*_FILE, *models, table=wide(300, 0, seed)) for seed in range(6)]
    for name, auc in _mean_aucs(studies).items():
        report(f"Noise in 500 columns: {name}", f"AUC {auc:.3f}", "0.45 to 0.55", abs(auc - 0.5) <= 0.05)


def needles():
    models = "models=[elastic_net,recommended]"
    aucs = _mean_aucs([develop(*_FILE, models, table=wide(500, 10, seed)) for seed in _SEEDS])
    result = f"AUC {aucs['elastic_net']:.3f} against {aucs['recommended']:.3f}"
    met = aucs["elastic_net"] >= aucs["recommended"]
    report("10 true predictors in 500: elastic_net, recommended", result, "no worse", met)


def z_alizadeh():
    settings = ("dataset=z_alizadeh", "engine.workers=1", "analyses=[]")
    names = ["logistic", "lasso", "recommended"]
    full = develop(*settings, f"models=[{','.join(names)}]")
    limits = [f"models.{name}.max_predictors=8" for name in names]
    short = develop(*settings, f"models=[{','.join(names)},points]", *limits)
    rivals = {name: (name, full) for name in names} | {"points": ("lasso", short)}
    for name, (rival, study) in rivals.items():
        auc = _point(short, "roc_auc", name)
        theirs = _point(study, "roc_auc", rival)
        slope = _point(short, "calibration_slope", name)
        report(
            f"Z-Alizadeh Sani: {name} with 8, against {rival} with {'all' if study is full else 8}",
            f"AUC {auc:.3f} against {theirs:.3f}, slope {slope:.2f}",
            "within 0.02; 0.8 to 1.25",
            auc >= theirs - 0.02 and 0.8 <= slope <= 1.25,
        )


def lasso_speed():
    cohorts = {
        "UCI": (("dataset=uci", *ONCE), None),
        "Z-Alizadeh Sani": (("dataset=z_alizadeh", *ONCE), None),
        "500 x 500": (_FILE, wide(500, 10, 0)),
    }
    for name, (settings, table) in cohorts.items():
        ours = []
        theirs = []
        for _ in range(3):
            study, seconds = cpu_seconds(develop, *settings, "models=[lasso]", table=table)
            ours.append(seconds)
            risks, seconds = cpu_seconds(_grid_search_lasso, study)
            theirs.append(seconds)
        race(f"Nested lasso on {name}, CPU time", np.median(ours), np.median(theirs), 3)
        loss = log_loss(study.cohort.y, study.primary_repeats[0].risks[:, 0])
        report("  log loss", f"{loss:.3f} against {log_loss(study.cohort.y, risks):.3f}")


def cpu_seconds(function, *arguments, **options):
    """The result too. Nothing is left prepared from an earlier call."""
    tasks._prepared.clear()
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        result = function(*arguments, **options)
    return result, time.process_time() - start


def _grid_search_lasso(study):
    """liblinear is the quickest of scikit-learn's solvers for this."""
    lasso = LogisticRegression(l1_ratio=1, solver="liblinear", random_state=0)
    steps = [SimpleImputer(strategy="median", add_indicator=True), encoder(study), StandardScaler()]
    y = study.cohort.y
    strongest = np.abs((y - y.mean()) @ make_pipeline(*steps).fit_transform(study.cohort.X)).max()
    grid = {
        "logisticregression__C": [1 / (share * strongest) for share in study.models["lasso"].grid["penalty"]]
    }
    return held_out_risks(study, make_pipeline(*steps, lasso), grid)


def _point(study, metric, name):
    return study.point(metric, study.predictions[name])


def _mean_aucs(studies):
    return {
        name: np.mean([_point(study, "roc_auc", name) for study in studies]) for name in studies[0].labels
    }

"""Short models: on noise, among many columns, on Z-Alizadeh Sani, and against GridSearchCV's lasso."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from cadrisk.engine import tasks
from measure import develop, in_turn, race, report
from rivals.nested import encoder, held_out_risks

ONCE = ("validation.repeats=1", "engine.workers=1", "analyses=[]")
_FILE = ("dataset=file", "dataset.target=outcome", *ONCE)
_COLUMNS = 500
_SEEDS = range(3)


def selection():
    noise()
    needles()
    z_alizadeh()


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
        race_grid_search(
            f"Nested lasso on {name}", _grid_search_lasso, *settings, "models=[lasso]", table=table
        )


def race_grid_search(what, rival, *settings, table=None):
    """A study against a `rival` that gives held-out risks for the same folds. Each has one core."""
    studies = []
    their_risks = []

    def ours():
        tasks._prepared.clear()  # or a later round would find its training sets ready
        studies.append(develop(*settings, table=table))

    def theirs():
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            their_risks.append(rival(studies[-1]))

    race(what, *in_turn(ours, theirs), 3)
    y = studies[-1].cohort.y
    our_risks = studies[-1].primary_repeats[0].risks[:, 0]
    report("  log loss", f"{log_loss(y, our_risks):.3f} against {log_loss(y, their_risks[-1]):.3f}")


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

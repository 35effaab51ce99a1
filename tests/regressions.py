"""Small runs of every kind of regression, made once for the tests of equations and of spreadsheets."""

from functools import cache
from unittest.mock import patch

import numpy as np
import yaml

import cadrisk as api
from cadrisk.report.figures import Drawing
from helpers import LIGHT, cadrisk, graded, patients

ODD_NAME = "=troponin (ng/L)"
ODD_LEVELS = ["1-2", "a*", "it's `so`", "=1+1"]


def awkward(n=260, seed=0):
    """With names and levels that look like code, a skewed marker, rare levels, and blanks that mean no."""
    random = np.random.default_rng(seed)
    table = patients(n, seed)
    table[ODD_NAME] = random.lognormal(2 + 0.5 * table.cad, 1).round(2)
    table["max"] = random.choice(ODD_LEVELS, n)
    table["dm"] = random.integers(0, 2, n)
    table["statin"] = random.choice(["", "taken"], n)
    table["ward"] = random.choice(["north", "south"], n)
    table.loc[:8, "ward"] = ["east", "west", "annex"] * 3
    table.loc[random.random(n) < 0.1, "pain"] = np.nan
    return table


def followed(n=300, seed=0, competing=False):
    random = np.random.default_rng(seed)
    table = patients(n, seed).drop(columns="cad")
    times = np.array(
        [
            random.uniform(1, 12, n),
            random.exponential(9 * np.exp(-(table.age - 57) / 20 - 0.5 * (table.sex == "male"))),
            random.exponential(14 * np.exp(1 - table.st)) if competing else np.full(n, np.inf),
        ]
    )
    return table.assign(cad=times.argmin(axis=0), years=times.min(axis=0).round(3) + 0.01)


def model(base, label=None, **settings):
    return {"base": base, "grid": None, **({"label": label} if label else {}), **settings}


FORMULAS = {
    "ratio": f"log(`{ODD_NAME}`) / chol",
    "old_man": "(age > 60 and sex == 'male') + smoker - dm",
    "bent": "-st ** 2 + (not 40 < age <= 70) * (pain != 'none')",
}
MEMBERS = [
    {"curved": model("logistic_spline", preprocessing={"splines": True, "impute": "mean"})},
    {"straight": model("logistic", features=["age", "chol", "pain"])},
]
YES_NO = {
    "decision_tree": model("decision_tree"),
    "logistic": model("logistic"),
    "logistic_spline": model("logistic_spline"),
    "ridge": model("ridge"),
    "formulas": model("logistic_spline", "Formulas", preprocessing={"splines": True, "derive": FORMULAS}),
    "coded": model("logistic", "Coded", preprocessing={"encode": "ordinal", "scale": "minmax"}),
    "resampled": model("logistic", "Resampled", augmentation="smote"),
    "averaged": {"base": "recommended", "label": "Averaged", "levels": [MEMBERS, ["average"]]},
    "points": model("points"),
    "lasso": model("lasso", params={"penalty": 0.2}, preprocessing={"splines": True}),
    "short": model("logistic_spline", "Short", max_predictors=3),
    "imputed": model("logistic", "Imputed", preprocessing={"impute": "multiple", "imputations": 2}),
    "normal": model("logistic", "Normal", preprocessing={"quantile": ["chol"]}),
    "borrowed": model(
        "logistic",
        "Borrowed",
        preprocessing={"steps": ["impute", "scale", "encode", {"transformer": "sklearn.decomposition.PCA"}]},
    ),
}
WITHOUT_EQUATION = ("decision_tree", "normal", "borrowed")
GRADES = "dataset.grades=[0,1,2]"
TIME = ["dataset.time=years", "dataset.horizon=5", "dataset.positive=1"]


def plain(*names):
    return {name: model(name) for name in names}


# Each run's patients, its models and its other settings.
RUNS = {
    "yes_no": (awkward, YES_NO, ["dataset.columns.chol.missing=[0]", "dataset.columns.age.range=[18,110]"]),
    "isotonic": (patients, plain("logistic", "ridge"), ["decision.calibration=isotonic"]),
    "grades": (graded, plain("ordinal_logistic", "logistic", "points"), [GRADES]),
    "platt_grades": (graded, plain("ordinal_logistic", "logistic"), [GRADES, "decision.calibration=platt"]),
    "follow_up": (followed, plain("cox", "logistic", "ridge", "points"), TIME),
    "competing": (
        lambda **options: followed(competing=True, **options),
        plain("cox", "logistic"),
        [*TIME, "dataset.competing=2"],
    ),
}
CASES = [
    (run, name) for run, (_, models, _) in RUNS.items() for name in models if name not in WITHOUT_EQUATION
]


def finished(run, tmp_path_factory):
    return _finished(run, tmp_path_factory.getbasetemp())


@cache
def _finished(run, base):
    make, models, settings = RUNS[run]
    folder = base / f"regressions_{run}"
    folder.mkdir(exist_ok=True)
    make().to_csv(folder / "cohort.csv", index=False)
    study = {
        "dataset": {"path": str(folder / "cohort.csv"), "target": "cad"},
        "models": [{name: one} for name, one in models.items()],
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    quick = [*LIGHT, "analyses=[equation,points]", "validation.folds=3"]
    with patch("cadrisk.report.figures.render", lambda exhibit: Drawing(b"", b"", 1)):
        done = cadrisk("run", "--study", folder / "study.yaml", *quick, *settings, into=folder / "run")
    assert done.status == 0, done.stderr
    return folder / "run"


def new_patients(run, name=""):
    """With gaps in every column, unless the model takes none, and numbers beyond the limits and knots."""
    random = np.random.default_rng(1)
    table = RUNS[run][0](n=60, seed=1).drop(columns=["cad", "years"], errors="ignore")
    table.loc[[20, 21], "chol"] = [60, 700]
    table.loc[[22, 23], "age"] = [20, 105]
    table.loc[24, "st"] = 14
    gaps = random.random(table.shape) < 0.15
    gaps[:30] = False
    if name == "imputed":
        table = table[~table.isna().any(axis=1)]
        gaps = False
    return table.astype(object).mask((table == "") | gaps)


def predicted(folder, name, table):
    return api.predict(folder, table, name)

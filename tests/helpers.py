"""Made-up patients, and short ways to run cadrisk on them."""

import io
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from cadrisk.cli import main
from cadrisk.cohort.load import load_cohort
from cadrisk.config.compose import compose
from cadrisk.engine.pool import Pool
from cadrisk.engine.queue import Engine
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import run_study
from cadrisk.folds.schemes import make_scheme

ROOT = Path(__file__).resolve().parents[1]
LIGHT = ("analyses=[]", "validation.repeats=1", "bootstrap=50", "engine.workers=1")
QUICK = ("models=[logistic]", "models.logistic.grid.C=[0.1,1]", *LIGHT)
COMMAND = (sys.executable, "-m", "cadrisk")

# Settings that keep each family's fits short.
SMALL = {
    "catboost": ["grid=null", "params.iterations=30", "params.depth=3"],
    "xgboost": ["grid=null", "params.n_estimators=20"],
    "lightgbm": ["grid=null", "params.n_estimators=20"],
    "hist_boosting": ["grid=null", "params.max_iter=10"],
    "gradient_boosting": ["grid=null", "params.n_estimators=10"],
    "random_forest": ["grid=null", "params.n_estimators=10"],
    "extra_trees": ["grid=null", "params.n_estimators=10"],
    "mlp": ["grid=null", "params.max_iter=30"],
    "funnel_mlp": ["params.epochs=4"],
    "recommended": [
        "members.logistic_spline.grid.C=[0.1,1]",
        "members.boosting.params.iterations=20",
        "members.random_boosting.params.n_estimators=10",
    ],
}
SMALL |= {f"{name}_regressor": SMALL[name] for name in ("xgboost", "lightgbm", "random_forest", "mlp")}
SMALL["stack_two_levels"] = ["members.mlp.params.max_iter=20"] + [
    f"members.{name}.params.n_estimators=5"
    for name in ("random_forest", "gradient_boosting", "xgboost", "lightgbm")
]
SMALL["stack_three_levels"] = [*SMALL["stack_two_levels"][1:], "members.extra_trees.params.n_estimators=5"]


def small(*models):
    own = [f"models.{name}.{setting}" for name in models for setting in SMALL.get(name, [])]
    return [f"models=[{','.join(models)}]", *own]


def patients(n=200, seed=0, intercept=0.0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": random.integers(35, 80, n),
            "sex": random.choice(["female", "male"], n),
            "pain": random.choice(["none", "atypical", "typical"], n),
            "chol": random.normal(240, 40, n).round(),
            "st": random.gamma(2, 0.6, n).round(1),
            "smoker": random.choice(["no", "yes"], n),
        }
    )
    log_odds = (
        (table.age - 57) / 14 + (table.sex == "male") + 1.5 * (table.pain == "typical") + table.st - 2.2
    )
    table["cad"] = (random.random(n) < expit(log_odds + intercept)).astype(int)
    table.loc[random.random(n) < 0.08, "chol"] = np.nan
    return table


def graded(n=240, seed=0):
    table = patients(n, seed)
    table["cad"] *= 1 + (table.st + np.random.default_rng(seed).normal(size=n) > 1.3)
    return table


@dataclass
class Done:
    status: int
    stdout: str
    stderr: str

    def refused(self, *words):
        """The user's mistake: status 2 and one plain message with these words."""
        assert self.status == 2, self.stderr
        assert "Traceback" not in self.stderr
        assert self.stderr.count("error: ") == 1
        for word in words:
            assert word in self.stderr, self.stderr
        return True


def cadrisk(*arguments, into=None, process=False, **options):
    """The command line, in this process unless the test is about the process."""
    arguments = [*map(str, arguments), *([f"hydra.run.dir={into}"] if into else [])]
    if process:
        done = subprocess.run(
            [*COMMAND, *arguments], capture_output=True, encoding="utf-8", timeout=240, **options
        )
        return Done(done.returncode, done.stdout, done.stderr)
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main(arguments)
    return Done(status, out.getvalue(), err.getvalue())


def run_file(table, *overrides, into="run", target="cad"):
    """`table` is a path, or a DataFrame to save first."""
    if isinstance(table, pd.DataFrame):
        table.to_csv("cohort.csv", index=False)
        table = "cohort.csv"
    return cadrisk(
        "run", "dataset=file", f"dataset.path={table}", f"dataset.target={target}", *overrides, into=into
    )


def read(path):
    return pd.read_csv(path, keep_default_na=False, na_values="")


def estimate(folder, metric, model=None):
    rows = read(Path(folder) / "metrics.csv").query("metric == @metric")
    return (rows if model is None else rows[rows.model == model]).estimate.iloc[0]


def configure(*overrides):
    return compose(["dataset=file", "dataset.target=cad", *LIGHT, "engine.cache=false", *overrides]).config


def cohort_of(table, *overrides):
    return load_cohort(configure(*overrides).dataset, table)


def refitter_of(table, *overrides, scheme=None):
    """A study with its fitted models. With `scheme`, the folds are fixed whatever the table holds."""
    config = configure(*overrides)
    cohort = load_cohort(config.dataset, table, date_column=config.validation.date)
    scheme = scheme or make_scheme(config.validation, cohort, config.seed)
    engine = Engine(config.engine, Pool())
    return Refitter(run_study(config, cohort, scheme, engine), engine)


def develop(table, *overrides, scheme=None):
    """The study behind a run."""
    return refitter_of(table, *overrides, scheme=scheme).study

"""`recommended` against AutoGluon, on five shared 5-fold splits of each cohort."""

import os
import time

import numpy as np
import pandas as pd

from cadrisk.stats.metrics import BINARY
from cadrisk.stats.sample import Sample
from measure import HERE, develop, process, race, report, with_pool


@with_pool
def autogluon(pool):
    """AutoGluon pins other library versions, so AUTOGLUON_PYTHON names the interpreter that has it."""
    for dataset in ("uci", "z_alizadeh"):
        start, runs = time.perf_counter(), {}
        for seed in range(42, 47):
            runs[seed] = develop(
                f"dataset={dataset}",
                "models=[recommended]",
                "validation.repeats=1",
                "analyses=[]",
                f"seed={seed}",
                pool=pool,
            )
        taken, cohort = time.perf_counter() - start, runs[42].cohort
        ours = [run.predictions["recommended"][0] for run in runs.values()]
        table = {
            column.name: [column.show(v) if v == v else None for v in values] if column.levels else values
            for column, values in zip(cohort.columns, cohort.X.T, strict=True)
        }
        pd.DataFrame(table).assign(outcome=cohort.y).to_csv("table.csv", index=False)
        pd.DataFrame({seed: own.fold for seed, own in zip(runs, ours, strict=True)}).to_csv(
            "folds.csv", index=False
        )
        process(
            os.environ["AUTOGLUON_PYTHON"],
            HERE / "rivals/autogluon_folds.py",
            "table.csv",
            "folds.csv",
            "theirs.csv",
        )
        theirs = pd.read_csv("theirs.csv")

        sides = [
            [own.risks for own in ours],
            theirs.pivot(index="split", columns="row", values="risk").to_numpy(),
        ]
        means = {
            name: [
                np.mean([BINARY[name].formula(Sample.of(cohort.y, risks))[0] for risks in side])
                for side in sides
            ]
            for name in ("roc_auc", "brier", "calibration_slope")
        }
        shown = {name: "{:.4f} against {:.4f}".format(*pair) for name, pair in means.items()}
        report(
            f"{dataset}: mean AUC",
            shown["roc_auc"],
            "at least AutoGluon's",
            means["roc_auc"][0] >= means["roc_auc"][1],
        )
        report(f"{dataset}: mean Brier score", shown["brier"])
        report(
            f"{dataset}: mean calibration slope",
            shown["calibration_slope"],
            "0.85 to 1.2",
            0.85 <= means["calibration_slope"][0] <= 1.2,
        )
        race(
            f"{dataset}: fitting and predicting",
            taken,
            theirs.groupby(["split", "fold"]).seconds.first().sum(),
            5,
        )

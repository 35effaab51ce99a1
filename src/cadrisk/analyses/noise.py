"""How much measurement error in held-out patients costs."""

from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

from cadrisk.analyses.common.displays import of_any_grade
from cadrisk.analyses.common.section import Exhibit, Section, in_words, interval
from cadrisk.config.settings import Texts
from cadrisk.evaluation.evaluation import Development

_METRICS = ("roc_auc", "accuracy")


def analyse(evaluation: Development, columns: Texts, levels: list[PositiveFloat]) -> Section | None:
    cohort = evaluation.cohort
    named = [cohort.position(name, "analyses.noise.columns") for name in columns] or range(
        len(cohort.columns)
    )
    if not (noisy := [at for at in named if not cohort.columns[at].levels]):
        return None
    errors, rows = np.random.default_rng(evaluation.config.seed).normal(size=(len(cohort), len(noisy))), []
    for model in evaluation.explained:
        clean = evaluation.predictions[model][0]
        for level in [0, *levels]:
            X, risks, call = cohort.X.copy(), clean.risks.copy(), clean.call.copy()
            X[:, noisy] *= 1 + level * errors
            for split, fitted in evaluation.fold_models(model):
                own = clean.fold == split.fold
                risks[own] = fitted.risks(X[split.test])
                call[own] = fitted.decision_.call(risks[own])
            shaken = replace(clean, risks=risks, call=call)
            found = evaluation.measure(_METRICS, [shaken]).table
            rows.append(
                {"model": evaluation.labels[model], "noise": f"{level:.0%}"}
                | interval("roc_auc", found[0])
                | interval("accuracy", found[1])
                | {"mean_change_in_risk": np.abs(risks - clean.risks)[:, 0].mean()}
                | {"calls_changed": (call != clean.call).mean()}
            )
    names = in_words([cohort.columns[at].label for at in noisy]) if columns else "every numeric predictor"
    text = [f"Gaussian noise, as a share of each value, was added to {names}. The models were not refitted."]
    exhibit = Exhibit("noise", "Performance under measurement error.", pd.DataFrame(rows))
    return Section("Robustness to noise", text + of_any_grade(evaluation), [exhibit])

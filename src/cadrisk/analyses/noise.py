"""How much measurement error in held-out patients costs."""

from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.section import Exhibit, Section, intervals
from cadrisk.arrays import Array
from cadrisk.config.settings import Texts
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import Study
from cadrisk.stats.sample import Predicted
from cadrisk.words import in_words

_METRICS = ("roc_auc", "accuracy")


def analyse(study: Study, refitter: Refitter, columns: Texts, levels: list[PositiveFloat]) -> Section | None:
    cohort = study.cohort
    named = [cohort.position(name, "analyses.noise.columns") for name in columns] or range(
        len(cohort.columns)
    )
    noisy = [position for position in named if not cohort.columns[position].levels]
    if not noisy:
        return None
    errors = np.random.default_rng(study.config.seed).normal(size=(len(cohort), len(noisy)))
    rows = []
    for model in study.explained:
        clean = study.predictions[model][0]
        for level in [0, *levels]:
            X = cohort.X.copy()
            X[:, noisy] *= 1 + level * errors
            shaken = _predicted_again(refitter, model, clean, X)
            rows.append(
                {
                    "model": study.labels[model],
                    "noise": f"{level:.0%}",
                    **intervals(_METRICS, study.measure(_METRICS, [shaken]).table),
                    "mean_change_in_risk": np.abs(shaken.risks - clean.risks)[:, 0].mean(),
                    "calls_changed": (shaken.call != clean.call).mean(),
                }
            )
    names = "every numeric predictor"
    if columns:
        names = in_words([cohort.columns[position].label for position in noisy])
    text = [f"Gaussian noise, as a share of each value, was added to {names}. The models were not refitted."]
    exhibit = Exhibit("noise", "Performance under measurement error.", pd.DataFrame(rows))
    return Section("Robustness to noise", text + which_question(study), [exhibit])


def _predicted_again(refitter: Refitter, model: str, clean: Predicted, X: Array) -> Predicted:
    risks = clean.risks.copy()
    call = clean.call.copy()
    for split, fitted in refitter.fold_models(model):
        in_fold = clean.fold == split.fold
        risks[in_fold] = fitted.risks(X[split.test])
        call[in_fold] = fitted.call(risks[in_fold])
    return replace(clean, risks=risks, call=call)

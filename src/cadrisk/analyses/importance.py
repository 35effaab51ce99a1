"""Four measures of each predictor's importance, side by side."""

from functools import partial

import numpy as np
import pandas as pd

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.section import Exhibit, Section, interval
from cadrisk.arrays import Array
from cadrisk.config.schema import Count, Few
from cadrisk.engine.training import Trained
from cadrisk.evaluation.study import Study
from cadrisk.explain.effects import with_values
from cadrisk.explain.explainer import Explainer, HeldOut
from cadrisk.plots.drawing import bars
from cadrisk.stats.bootstrap import Bootstrap
from cadrisk.stats.information import mutual_information
from cadrisk.stats.sample import Predicted


def analyse(study: Study, explainer: Explainer, patients: Count, top: Few, shuffles: Few) -> Section:
    labels = np.array([column.label for column in study.cohort.columns])
    information = _mutual_information(study)
    alone = pd.DataFrame({"predictor": labels, "mutual_information": information})
    exhibits = [
        Exhibit(
            "mutual_information",
            "Mutual information with the outcome, less what chance would give, among the rows that have a "
            "value. No model uses this ranking.",
            alone.nlargest(top, "mutual_information"),
            partial(bars, names="predictor", values="mutual_information", xlabel="Mutual information (nats)"),
        )
    ]
    for model in study.explained:
        attribution = explainer.attribution(model)
        if not (ranked := attribution.top(top)):
            continue
        held_out = explainer.held_out(model, patients)
        table = pd.DataFrame(
            {
                "predictor": labels[ranked],
                **interval("permutation", _permutation(study, held_out, ranked, shuffles).T),
                "mean_shap": attribution.importance[ranked],
                "gini_share": _gini(study, model)[ranked],
                "mutual_information": information[ranked],
            }
        ).sort_values("permutation", ascending=False)
        draw = partial(
            bars, names="predictor", values="permutation", xlabel="Rise in Brier score when shuffled"
        )
        caption = f"{study.labels[model]}: permutation importance with 95% intervals, for {held_out.note}."
        exhibits.append(Exhibit(f"importance_{model}", caption, table, draw, show_table=True))
    text = [
        "Permutation importance is the loss of accuracy in held-out patients when a predictor is shuffled. "
        "Gini importance exists only for trees, comes from the training rows, and favours predictors with "
        "many values."
    ]
    return Section("Importance", text + which_question(study), exhibits)


def _mutual_information(study: Study) -> Array:
    cohort = study.cohort
    answers, weights = cohort.observed.answers()
    known = weights > 0
    return np.array(
        [
            mutual_information(values[known], answers[known], categorical=bool(column.levels))
            for column, values in zip(cohort.columns, cohort.X.T, strict=True)
        ]
    )


def _permutation(study: Study, held_out: HeldOut, positions: list[int], shuffles: int) -> Array:
    """The rise in the Brier score, with its interval, for each of some columns."""
    random = np.random.default_rng(study.config.seed)
    sample = study.observed.yes_no(Predicted.of(held_out.rows, held_out.as_recorded()))
    before = (sample.risk - sample.y) ** 2
    rises = np.empty((len(before), len(positions)))
    for number, position in enumerate(positions):
        shuffled = random.permuted(np.tile(held_out.X[:, position], (shuffles, 1)), axis=1)
        risks = held_out.risk(with_values(held_out.X, position, shuffled))
        rises[:, number] = ((risks - sample.y) ** 2).mean(axis=0) - before
    bootstrap = Bootstrap(study.cohort.patient, held_out.rows, study.config.bootstrap, study.config.seed)
    return bootstrap.estimate(lambda drawn: drawn.mean(rises), [sample]).table


def _gini(study: Study, model: str) -> Array:
    """Each predictor's mean share, over the tree models that see the predictors in the explained folds."""
    shares = [
        share for fold in study.folds[model] if fold.split.repeat == 0 for share in _gains(fold.trained)
    ]
    return np.mean(shares, axis=0) if shares else np.full(len(study.cohort.columns), np.nan)


def _gains(trained: Trained) -> list[Array]:
    if trained.result:
        return [] if trained.result.gains is None else [trained.result.gains]
    return [share for member in trained.levels[0].values() for share in _gains(member)]

"""Explanations against scikit-learn, shap and lime."""

import math
from functools import partial

import numpy as np
import shap
from lime.lime_tabular import LimeTabularExplainer
from sklearn.inspection import partial_dependence

from cadrisk.arrays import to_probabilities
from cadrisk.engine.estimator import RiskModel
from cadrisk.explain import effects, shapley
from cadrisk.explain.explainer import Explainer
from cadrisk.explain.lime import lime, mean_jaccard
from measure import in_turn, race, refitter_of, report

_ONE_SPLIT = ("validation=holdout", "engine.workers=1")
_PDP_PATIENTS = 500
_PDP_PREDICTORS = 12
_SHAP_DEFAULT_BUDGET = 500
_MOST_ROUNDS = 200
_LIME_PATIENTS = 20
_LIME_SEEDS = range(10)
_LIME_REASONS = 5


def pdp():
    """The default job: held-out patients, each by their own fold's model."""
    for name, settings in {"catboost": ["models.catboost.grid=null"], "recommended": []}.items():
        refitter = refitter_of(f"models=[{name}]", *settings, "validation.repeats=1", "engine.workers=1")
        patients = Explainer(refitter).held_out(name, _PDP_PATIENTS)
        columns = refitter.study.cohort.columns
        grids = {
            position: effects.grid(column, patients.X[:, position])
            for position, column in enumerate(columns[:_PDP_PREDICTORS])
        }
        recipe = refitter.study.recipe(name)
        estimators = [
            RiskModel.holding(model, inputs=len(columns), classes=2, recipe=recipe)
            for _, model in patients.models
        ]
        taken = in_turn(partial(_batched, patients, grids), partial(_brute, estimators, patients, grids))
        race(f"PDP with ICE, {_PDP_PREDICTORS} predictors, {name}", *taken, 3)


def _batched(patients, grids):
    for position, points in grids.items():
        effects.ice(patients.risk, patients.X, position, points)


def _brute(estimators, patients, grids):
    for fold, estimator in enumerate(estimators):
        X = patients.X[patients.fold == fold]
        for position, points in grids.items():
            values = {position: points}
            partial_dependence(estimator, X, [position], custom_values=values, kind="both", method="brute")


def _one_split(name, *settings):
    """A model fitted to one split, its training patients, its held-out patients, and their columns."""
    refitter = refitter_of(*settings, f"models=[{name}]", *_ONE_SPLIT)
    cohort = refitter.study.cohort
    split, model = refitter.fold_models(name)[0]
    return model, cohort.X[split.train], cohort.X[split.test], cohort.columns


def _enumerated(predict, patient, background):
    """Exact Shapley values, from every coalition. A coalition's number has one bit for each column."""
    columns = len(patient)
    is_member = np.arange(2**columns)[:, None] >> np.arange(columns) & 1
    mixed = np.where(is_member[:, None], patient, background)
    worth = predict(mixed.reshape(-1, columns)).reshape(len(is_member), -1).mean(axis=1)
    weight_by_size = np.array([1 / (columns * math.comb(columns - 1, size)) for size in range(columns)])
    values = []
    for column in range(columns):
        without = np.flatnonzero(is_member[:, column] == 0)
        gains = worth[without + 2**column] - worth[without]
        values.append(weight_by_size[is_member[without].sum(axis=1)] @ gains)
    return values


def sampling_shap():
    """For each of shap's budgets, our time for the fewest rounds whose error is no larger."""
    model, trained, held_out, columns = _one_split("mlp")
    X = held_out[::6]
    background = trained[::23]
    truth = np.array([_enumerated(model.risk, patient, background) for patient in X])
    explainer = shap.PermutationExplainer(model.risk, background, seed=0)
    explainer(X[:2], silent=True)  # compiles shap's kernels
    ours = partial(shapley.sampled, model.risk, X, background, seed=0)

    def error(explanation):
        return np.sqrt(np.mean((explanation.values - truth) ** 2))

    for name, budget in {"its default": _SHAP_DEFAULT_BUDGET, "its smallest": 2 * len(columns) + 1}.items():
        theirs = partial(explainer, X, max_evals=budget, silent=True)
        their_error = error(theirs())
        rounds = next(
            rounds for rounds in range(1, _MOST_ROUNDS) if error(ours(rounds=rounds)) <= their_error
        )
        taken = in_turn(partial(ours, rounds=rounds), theirs)
        race(f"Sampling SHAP at shap's error ({their_error:.1g}), {name} budget", *taken, 2)


def lime_stability():
    """How far the top reasons for study C's network agree between seeds."""
    model, background, held_out, columns = _one_split("all_scaled", "experiment=feature_groups")
    patients = held_out[::3][:_LIME_PATIENTS]

    def our_reasons(patient, seed):
        return lime(model.risk, patient, background, columns, seed=seed, top=_LIME_REASONS).top

    def their_reasons(patient, seed):
        explainer = LimeTabularExplainer(background, random_state=seed)
        explanation = explainer.explain_instance(patient, lambda X: to_probabilities(model.risks(X)))
        return tuple(position for position, _ in explanation.as_map()[1][:_LIME_REASONS])

    def agreement(reasons):
        return np.mean(
            [mean_jaccard([reasons(patient, seed) for seed in _LIME_SEEDS]) for patient in patients]
        )

    ours = agreement(our_reasons)
    result = f"{ours:.3f} against {agreement(their_reasons):.3f}"
    report("LIME's top five over ten seeds, mean Jaccard", result, "at least 0.9", ours >= 0.9)

"""Explanations against scikit-learn, shap and lime."""

import math
from functools import partial

import numpy as np
import shap
from cadrisk.explain.held_out import held_out
from lime.lime_tabular import LimeTabularExplainer
from sklearn.inspection import partial_dependence

from cadrisk.explain import effects, shapley
from cadrisk.explain.lime import lime, mean_jaccard
from measure import develop, race, report, seconds

ONE_SPLIT = ("validation=holdout", "engine.workers=1")


def pdp():
    """The default job: 500 held-out patients, each by their own fold's model."""
    for model, fixed in {"catboost": ["models.catboost.grid=null"], "recommended": []}.items():
        ours = develop(f"models=[{model}]", *fixed, "validation.repeats=1", "engine.workers=1")
        sample = held_out(ours, model, 500)
        grids = {at: effects.grid(c, sample.X[:, at]) for at, c in enumerate(ours.cohort.columns[:12])}
        own, theirs = (seconds(partial(curves, sample, grids), 5) for curves in (_batched, _brute))
        race(f"PDP with ICE, 12 predictors, {model}", own, theirs, 3)


def _batched(sample, grids):
    for at, points in grids.items():
        effects.ice(sample.risk, sample.X, at, points)


def _brute(sample, grids):
    for fold, (_, model) in enumerate(sample.models):
        for at, points in grids.items():
            X = sample.X[sample.fold == fold]
            partial_dependence(model, X, [at], custom_values={at: points}, kind="both", method="brute")


def _enumerated(predict, x, background):
    """Exact Shapley values, from every coalition."""
    columns = len(x)
    masks = np.arange(2**columns)[:, None] >> np.arange(columns) & 1
    worth = (
        predict(np.where(masks[:, None], x, background).reshape(-1, columns))
        .reshape(len(masks), -1)
        .mean(axis=1)
    )
    weights = np.array([1 / (columns * math.comb(columns - 1, size)) for size in range(columns)])
    without = [np.flatnonzero(masks[:, at] == 0) for at in range(columns)]
    return [
        weights[masks[own].sum(axis=1)] @ (worth[own + 2**at] - worth[own]) for at, own in enumerate(without)
    ]


def sampling_shap():
    """For each of shap's budgets, our time for the fewest rounds whose error is no larger."""
    ours = develop("models=[mlp]", *ONE_SPLIT)
    split, model = ours.fold_models("mlp")[0]
    X, background, predict = (
        ours.cohort.X[split.test[::6]],
        ours.cohort.X[split.train[::23]],
        shapley.risk_of(model),
    )
    truth = np.array([_enumerated(predict, x, background) for x in X])
    explainer = shap.PermutationExplainer(predict, background, seed=0)
    explainer(X[:2], silent=True)  # compiles shap's kernels

    def error(values):
        return np.sqrt(np.mean((values - truth) ** 2))

    for name, budget in {"its default": 500, "its smallest": 2 * X.shape[1] + 1}.items():
        theirs = partial(explainer, X, max_evals=budget, silent=True)
        aim, sample = error(theirs().values), partial(shapley.sampled, predict, X, background, 0)
        rounds = next(n for n in range(1, 200) if error(sample(n).values) <= aim)
        race(
            f"Sampling SHAP at shap's error ({aim:.1g}), {name} budget",
            seconds(partial(sample, rounds), 3),
            seconds(theirs, 3),
            2,
        )


def lime_stability():
    """Study C's network, 20 held-out patients, ten seeds each."""
    ours = develop("experiment=feature_groups", "models=[all_scaled]", *ONE_SPLIT)
    (split, model), cohort = ours.fold_models("all_scaled")[0], ours.cohort
    background, patients = cohort.X[split.train], cohort.X[split.test[::3][:20]]

    def own(x, seed):
        return lime(shapley.risk_of(model), x, background, cohort.columns, seed).top

    def theirs(x, seed):
        found = LimeTabularExplainer(background, random_state=seed).explain_instance(x, model.predict_proba)
        return tuple(at for at, _ in found.as_map()[1][:5])

    mine, package = (
        np.mean([mean_jaccard([f(x, seed) for seed in range(10)]) for x in patients]) for f in (own, theirs)
    )
    report(
        "LIME's top five over ten seeds, mean Jaccard",
        f"{mine:.3f} against {package:.3f}",
        "at least 0.9",
        mine >= 0.9,
    )

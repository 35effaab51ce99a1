"""For each stack: its members' held-out scores, and what its blender relies on."""

from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np
import pandas as pd

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.section import Exhibit, Section, interval
from cadrisk.arrays import sample_rows
from cadrisk.engine.training import Fold
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import Study
from cadrisk.model.fitted import Stack, next_inputs
from cadrisk.model.links import linear
from cadrisk.plots.drawing import bars, forest
from cadrisk.stats.sample import Predicted

_MOST_SHUFFLED = 5000


def analyse(study: Study, refitter: Refitter) -> Section | None:
    exhibits = []
    for model, label in study.labels.items():
        if not study.models[model].levels:
            continue
        exhibits += [
            Exhibit(
                f"stack_levels_{model}",
                f"{label}: the held-out AUC of each member, level by level.",
                _scores(study, model),
                partial(forest, names="member", measures={"roc_auc": ("ROC-AUC", None)}),
            ),
            Exhibit(
                f"stack_blender_{model}",
                f"{label}: how much the blender relies on each input.",
                _reliance(study, refitter, model),
                partial(
                    bars,
                    names="member",
                    values="reliance",
                    xlabel="Mean change in the blender's output when shuffled",
                ),
            ),
        ]
    if not exhibits:
        return None
    text = [
        "Each level learns from out-of-fold predictions made inside the training set, never from held-out "
        "ones."
    ]
    return Section("Inside the ensembles", text + which_question(study), exhibits)


def _titles(study: Study, model: str) -> list[dict[str, str]]:
    return [
        {name: f"Level {number}: {member.label}" for name, member in level.items()}
        for number, level in enumerate(study.models[model].levels, 1)
    ]


def _scores(study: Study, model: str) -> pd.DataFrame:
    by_repeat = [list(folds) for _, folds in groupby(study.folds[model], lambda fold: fold.split.repeat)]
    rows = []
    for depth, level in enumerate(_titles(study, model)):
        for member, title in level.items():
            pairs = zip(by_repeat, study.predictions[model], strict=True)
            repeats = [_of_member(folds, whole, depth, member) for folds, whole in pairs]
            rows.append({"member": title} | interval("roc_auc", study.measure(["roc_auc"], repeats).table[0]))
    return pd.DataFrame(rows)


def _of_member(folds: list[Fold], whole: Predicted, depth: int, member: str) -> Predicted:
    rows = np.concatenate([fold.split.test for fold in folds])
    outputs = np.vstack([fold.trained.levels[depth][member].test for fold in folds])
    return replace(whole, risks=outputs[np.argsort(rows)])


def _reliance(study: Study, refitter: Refitter, model: str) -> pd.DataFrame:
    """Shuffling works for any blender, where coefficients or gains exist only for some."""
    stack = refitter.final_model(model).body
    assert isinstance(stack, Stack)
    below = [
        np.hstack([linear(np.asarray(member.inner), member.recipe.scale) for member in level.values()])
        for level in study.final[model].trained.levels[:-1]
    ]
    X = sample_rows(next_inputs(below, passthrough=stack.passthrough), _MOST_SHUFFLED, study.config.seed)
    titles = [np.array(list(level.values())) for level in _titles(study, model)[:-1]]
    members = next_inputs(titles, passthrough=stack.passthrough)

    shuffled = np.random.default_rng(study.config.seed).permutation(X)
    before = stack.blender.output(X)
    member_of_column = np.arange(X.shape[1]) // study.observed.questions
    reliance = [
        np.abs(stack.blender.output(np.where(member_of_column == member, shuffled, X)) - before).mean()
        for member in range(len(members))
    ]
    return pd.DataFrame({"member": members, "reliance": reliance}).sort_values("reliance", ascending=False)

"""For each stack: its members' held-out scores, and what its blender relies on."""

from functools import partial

import numpy as np
import pandas as pd

from cadrisk.analyses.common.displays import of_any_grade
from cadrisk.analyses.common.section import Exhibit, Section, interval
from cadrisk.arrays import Array, sample_rows
from cadrisk.evaluation.evaluation import Development
from cadrisk.pipeline.models import next_inputs
from cadrisk.pipeline.outputs import linear, output
from cadrisk.plots.drawing import bars, forest
from cadrisk.stats.metrics import BINARY
from cadrisk.stats.sample import Predicted


def analyse(evaluation: Development) -> Section | None:
    exhibits = []
    for model, label in evaluation.labels.items():
        levels = evaluation.models[model].levels
        names = [
            {k: f"Level {at}: {m.label}" for k, m in level.items()} for at, level in enumerate(levels, 1)
        ]
        if levels:
            draw = partial(forest, names="member", measures={"roc_auc": ("ROC-AUC", None)})
            caption = f"{label}: the held-out AUC of each member, level by level."
            exhibits.append(
                Exhibit(f"stack_levels_{model}", caption, _scores(evaluation, model, names), draw)
            )
            xlabel = "Mean change in the blender's output when shuffled"
            draw_bars = partial(bars, names="member", values="reliance", xlabel=xlabel)
            caption = f"{label}: how much the blender relies on each input."
            exhibits.append(
                Exhibit(f"stack_blender_{model}", caption, _reliance(evaluation, model, names), draw_bars)
            )
    text = [
        "Each level learns from out-of-fold predictions made inside "
        "the training set, never from held-out ones."
    ]
    return Section("Inside the ensembles", text + of_any_grade(evaluation), exhibits) if exhibits else None


def _scores(evaluation: Development, model: str, names: list[dict[str, str]]) -> pd.DataFrame:
    folds, table = evaluation.folds[model], []
    for depth, level in enumerate(names):
        for member, title in level.items():
            repeats = []
            for repeat in range(folds[-1].split.repeat + 1):
                own = [fold for fold in folds if fold.split.repeat == repeat]
                rows = np.concatenate([fold.split.test for fold in own])
                outputs = np.vstack([fold.developed.levels[depth][member].test for fold in own])
                repeats.append(Predicted(rows, rows * 0, outputs, rows * 0))
            found = evaluation.estimate(BINARY["roc_auc"].formula, repeats)
            table.append({"member": title} | interval("roc_auc", found.table[0]))
    return pd.DataFrame(table)


def _reliance(evaluation: Development, model: str, names: list[dict[str, str]]) -> pd.DataFrame:
    """Shuffling works for any blender, where coefficients or gains exist only for some."""
    developed, seed = evaluation.final[model].developed, evaluation.config.seed
    blender, cuts = evaluation.final_model(model).estimator_.levels_[-1][0], evaluation.cohort.classes - 1
    below = [
        np.hstack([linear(np.asarray(m.inner), m.scale) for m in level.values()])
        for level in developed.levels[:-1]
    ]
    X = sample_rows(next_inputs(below, developed.passthrough), 5000, seed)
    titles = next_inputs([np.array(list(level.values())) for level in names[:-1]], developed.passthrough)
    shuffled, before = np.random.default_rng(seed).permutation(X), output(blender, X)

    def change(at: int) -> Array:
        return np.abs(
            output(blender, np.where(np.arange(X.shape[1]) // cuts == at, shuffled, X)) - before
        ).mean()

    table = pd.DataFrame({"member": titles, "reliance": [change(at) for at in range(len(titles))]})
    return table.sort_values("reliance", ascending=False)

"""What a short model loses, and how firmly its predictors were chosen."""

from functools import partial

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.section import Exhibit, Section, intervals
from cadrisk.errors import counted
from cadrisk.evaluation.folds import out_of_fold
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import Study
from cadrisk.model.narrowing import used_columns
from cadrisk.plots import short_models
from cadrisk.words import in_words

_METRICS = ("roc_auc", "brier", "calibration_slope")
_MOST_NAMED = 12  # predictors in a sentence
_MOST_DRAWN = 30
_FEWEST_FOR_A_SHARE = 3  # training sets
_FIRM = 0.5  # a predictor that fewer training sets choose is more often left out than not


def analyse(study: Study, refitter: Refitter, sizes: list[PositiveInt]) -> Section | None:
    names = [name for name in study.labels if study.models[name].among is None and study.recipe(name).selects]
    if not names:
        return None
    chosen = {name: _chosen(study, refitter, name) for name in names}
    text = [
        "Predictors were chosen again in every training set, so each figure here includes the luck of that "
        "choice. Taking the best number from the curve is one more choice, and its figure is then a little "
        "too good. The training sets share most of their patients, so they agree more than new cohorts "
        "would.",
        *(_verdict(study, name, table) for name, table in chosen.items()),
    ]
    caption = "Held-out performance when each training set may keep at most this many predictors."
    if len(study.primary_repeats) > 1:
        caption += " From the first repeat."
    by_size = pd.concat(_by_size(study, refitter, name, sizes) for name in names)
    exhibits = [
        Exhibit("selection_size", caption, by_size, short_models.by_size, show_table=True, folded=True),
        Exhibit(
            "selection_frequency",
            "The share of training sets that chose each predictor. Filled: it is in the final model."
            f" At most {_MOST_DRAWN} are drawn.",
            pd.concat(chosen.values()),
            partial(short_models.frequencies, most=_MOST_DRAWN),
            show_table=True,
            folded=True,
        ),
    ]
    return Section("Choosing predictors", text + which_question(study), exhibits)


def _by_size(study: Study, refitter: Refitter, name: str, sizes: list[int]) -> pd.DataFrame:
    model = study.models[name]
    learners = list(study.recipe(name).first_level())
    candidates = max(learner.candidates(len(study.cohort.columns)) for learner in learners)
    limits = {*sizes, model.max_predictors or candidates}
    if not any(learner.family.takes_points for learner in learners):  # nobody adds up a hundred points
        limits.add(candidates)
    tried = sorted({min(limit, candidates) for limit in limits})
    plans = [refitter.plan(name, study.scheme.first_repeat, max_predictors=limit) for limit in tried]
    return pd.DataFrame(
        {
            "model": study.labels[name],
            "predictors": limit,
            **intervals(_METRICS, study.measure(_METRICS, out_of_fold(folds)).table),
        }
        for limit, folds in zip(tried, refitter.all_at_once(plans), strict=True)
    )


def _chosen(study: Study, refitter: Refitter, name: str) -> pd.DataFrame:
    """The predictors that any training set chose, the most frequent first."""
    columns = study.cohort.columns
    *in_folds, in_final = (
        np.isin(np.arange(len(columns)), used_columns(model, len(columns)))
        for model in refitter.models([*study.folds[name], study.final[name]])
    )
    times = np.sum(in_folds, axis=0)
    table = pd.DataFrame(
        {
            "model": study.labels[name],
            "predictor": [column.label for column in columns],
            "chosen": times,
            "training_sets": len(in_folds),
            "share": times / len(in_folds),
            "in_final_model": np.where(in_final, "yes", "no"),
        }
    )
    return table[in_final | (times > 0)].sort_values("chosen", ascending=False, kind="stable")


def _verdict(study: Study, name: str, chosen: pd.DataFrame) -> str:
    final = chosen[chosen["in_final_model"] == "yes"]
    offered = counted(study.predictors_of(name), "predictor")
    verdict = f"{study.labels[name]}: the final model uses {len(final)} of {offered}"
    if len(final) <= _MOST_NAMED:
        verdict += f" ({in_words(final['predictor'].tolist())})"
    training_sets = len(study.folds[name])
    if training_sets < _FEWEST_FOR_A_SHARE:
        return f"{verdict}."
    fickle = int((final["share"] < _FIRM).sum())
    if not fickle:
        return f"{verdict}. Each of them was chosen in at least half of the {training_sets} training sets."
    return (
        f"{verdict}. Fewer than half of the {training_sets} training sets chose {fickle} of them, "
        "so other patients would probably give another list."
    )

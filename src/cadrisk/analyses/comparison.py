"""The first model against each of the others, on the same patients."""

from functools import partial

import pandas as pd

from cadrisk.analyses.common.pairs import UNDECIDED, Side, method, paired_differences, with_verdicts
from cadrisk.analyses.common.section import Exhibit, Section, intervals
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.evaluation.study import Study
from cadrisk.plots.drawing import forest
from cadrisk.stats.metrics import find_metric
from cadrisk.words import in_words, with_interval

_MOST_SCORES_TOLD = 3


def analyse(evaluation: Evaluation, simple: str | None) -> Section | None:
    sides = {name: Side(evaluation.labels[name], repeats) for name, repeats in evaluation.predictions.items()}
    first = sides.pop(evaluation.primary)
    if not sides:
        return None
    k_fold = isinstance(evaluation, Study) and evaluation.config.validation.scheme == "nested"
    pairs = [(first, other) for other in sides.values()]
    table = with_verdicts(paired_differences(pairs, evaluation.observed, evaluation.bootstrap, k_fold=k_fold))
    rival = simple if simple in sides else next(iter(sides))

    text = [
        f"Differences are paired, and tested by {method(k_fold=k_fold)}, with Holm's correction over the "
        "pairs. Picking the top row of a table is optimistic: the model named best measures that choice "
        "honestly."
    ]
    caption = "The first model minus each other one. Intervals are not widened for the number of pairs."
    exhibits = [_each_model(evaluation), Exhibit("comparison", caption, table)]
    given = [name for name in sides if name in evaluation.cohort.scores]
    summary = []
    for name in dict.fromkeys([rival, *given[:_MOST_SCORES_TOLD]]):
        label = evaluation.labels[name]
        summary.append(_verdict(table[table["against"] == label], label))
        if name in given:
            ratio = with_interval(evaluation.metric(name, "observed_expected"))
            summary.append(f"That score's observed:expected is {ratio} in these patients.")
    return Section("Model comparison", text, exhibits, summary=summary)


def _each_model(evaluation: Evaluation) -> Exhibit:
    metrics = evaluation.observed.headline
    table = pd.DataFrame(
        {"model": label} | intervals(metrics, [evaluation.metric(model, metric) for metric in metrics])
        for model, label in evaluation.labels.items()
    )
    measures = {metric: (find_metric(metric).label, None) for metric in metrics}
    return Exhibit(
        "models",
        "Each model with its 95% interval.",
        table,
        partial(forest, names="model", measures=measures),
    )


def _verdict(rows: pd.DataFrame, rival: str) -> str:
    differences = []
    decided = []
    excluded = []
    for row in rows.itertuples():
        label = find_metric(row.metric).label
        differences.append(f"{label} {with_interval([row.estimate, row.low, row.high], '+.3f')}")
        if row.verdict != UNDECIDED:
            decided.append(f"{row.verdict} on {label}")
        elif row.ruled_out:
            excluded.append(f"On {label}, the data rule out its {row.ruled_out}.")
    verdict = f"It is {in_words(decided)} than" if decided else "These data cannot tell it apart from"
    opening = f"{verdict} {rival}. The differences are {in_words(differences)}."
    return " ".join([opening, *excluded])

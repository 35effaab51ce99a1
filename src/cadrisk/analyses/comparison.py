"""The first model against each of the others, on the same patients."""

from functools import partial

import pandas as pd

from cadrisk.analyses.common.pairs import METHODS, UNDECIDED, paired_differences, with_verdicts
from cadrisk.analyses.common.section import Exhibit, Section, in_words, intervals, with_interval
from cadrisk.evaluation.evaluation import Development
from cadrisk.plots.drawing import forest
from cadrisk.stats.metrics import find_metric, headline_metrics


def analyse(evaluation: Development, simple: str | None) -> Section | None:
    first, *others = evaluation.predictions
    if not others:
        return None
    labels, predictions, cohort = evaluation.labels, evaluation.predictions, evaluation.cohort
    k_fold, metrics = evaluation.config.validation.scheme == "nested", headline_metrics(cohort.classes)
    pairs = [(labels[first], predictions[first], labels[other], predictions[other]) for other in others]
    table = with_verdicts(paired_differences(pairs, cohort.y, evaluation.bootstrap, k_fold))

    rival = others.index(simple) if simple in others else 0
    rows = table.iloc[rival :: len(others)]
    clauses = [
        f"{find_metric(row.metric).label} {with_interval([row.estimate, row.low, row.high], '+.3f')}"
        for row in rows.itertuples()
    ]
    decided = [
        f"{r.verdict} on {find_metric(r.metric).label}" for r in rows.itertuples() if r.verdict != UNDECIDED
    ]
    verdict = f"It is {in_words(decided)} than" if decided else "These data cannot tell it apart from"
    summary = f"{verdict} the alternative, {labels[others[rival]]}. The differences are {in_words(clauses)}."

    levels = pd.DataFrame(
        [
            {"model": labels[model]} | intervals(metrics, [evaluation.metric(model, m) for m in metrics])
            for model in predictions
        ]
    )
    draw = partial(
        forest, names="model", measures={metric: (find_metric(metric).label, None) for metric in metrics}
    )
    text = [
        f"Differences are paired, and tested by {METHODS[k_fold]}, with Holm's correction over the pairs. "
        "Picking the top row of a table is optimistic: the model named best measures that choice honestly."
    ]
    exhibits = [
        Exhibit("models", "Each model with its 95% interval.", levels, draw),
        Exhibit(
            "comparison",
            "The first model minus each other one. Intervals are not widened for the number of pairs.",
            table,
        ),
    ]
    return Section("Model comparison", text, exhibits, summary=[summary])

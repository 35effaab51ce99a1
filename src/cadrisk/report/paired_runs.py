"""Paired differences between finished runs, from what they stored."""

import pandas as pd

from cadrisk.analyses.common.pairs import UNDECIDED, Side, method, paired_differences, with_verdicts
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.stats.bootstrap import Bootstrap
from cadrisk.store.predictions import StoredPredictions
from cadrisk.store.runs import Run
from cadrisk.words import in_words


def paired_runs(runs: dict[str, Run]) -> Section:
    """Each run against the first one that shares its patients and folds."""
    stored = {name: StoredPredictions(run) for name, run in runs.items()}
    references: list[str] = []
    tables = []
    methods = set()
    for name, predictions in stored.items():
        reference = next((other for other in references if predictions.pairs_with(stored[other])), None)
        if reference is None:
            references.append(name)
        else:
            tables.append(_differences(name, predictions, reference, stored[reference]))
            methods.add(method(k_fold=predictions.is_k_fold))

    summary = []
    if len(references) > 1:
        summary.append(
            f"Not paired with each other, as their patients or folds differ: {in_words(references)}."
        )
    if not tables:
        return Section("Paired differences", [], [], summary=summary)
    table = with_verdicts(pd.concat(tables, ignore_index=True))
    if clear := int((table["verdict"] != UNDECIDED).sum()):
        summary.insert(0, f"{clear} of {len(table)} paired differences are clear.")
    else:
        summary.insert(0, "These data cannot tell the paired runs apart.")
    text = [f"Differences are tested by {in_words(sorted(methods))}, with Holm's correction over the pairs."]
    exhibit = Exhibit(
        "paired_differences", "Each run minus the first one with the same patients and folds.", table
    )
    return Section("Paired differences", text, [exhibit], summary=summary)


def _differences(
    name: str, ours: StoredPredictions, reference: str, theirs: StoredPredictions
) -> pd.DataFrame:
    """Each model against its namesake, or else against the reference's first model."""
    others = {
        model: Side(f"{theirs.labels[model]} ({reference})", repeats)
        for model, repeats in theirs.repeats.items()
    }
    first = next(iter(others.values()))
    pairs = [
        (Side(f"{ours.labels[model]} ({name})", repeats), others.get(model, first))
        for model, repeats in ours.repeats.items()
    ]
    config = ours.run.manifest["config"]
    bootstrap = Bootstrap(ours.patient, ours.tested, config["bootstrap"], config["seed"])
    return paired_differences(pairs, ours.observed, bootstrap, k_fold=ours.is_k_fold)

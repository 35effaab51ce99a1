"""What changed between runs on two versions of a table: counts of cells and rows, and the results."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.errors import counted
from cadrisk.report.paired_runs import Pairing
from cadrisk.stats.metrics import find_metric
from cadrisk.stats.sample import Predicted
from cadrisk.store.changes import Changes
from cadrisk.words import in_words, signed

_MOST_COLUMNS_IN_A_SENTENCE = 6
_LARGE_MOVE = 0.05  # of one patient's risk
_ROUNDING = 1e-9


def corrections(pairings: list[Pairing]) -> Section:
    """About those `pairings` whose tables differ."""
    changed = [pairing for pairing in pairings if not pairing.changes.is_same_table]
    if not changed:
        return Section("What changed", [], [])
    summary = [
        sentence for pairing in changed for sentence in (_about_table(pairing), _about_result(pairing))
    ]
    text = [sentence for pairing in changed for sentence in _about_pairing(pairing)]
    text.append("Rows are those that were analysed: one that a run left out counts as absent from it.")
    counts = pd.DataFrame(
        [(pairing.name, pairing.reference, *row) for pairing in changed for row in _counts(pairing.changes)],
        columns=["run", "against", "change", "column", "count"],
    )
    exhibits = [
        Exhibit("changed_cells", "The rows, columns and cells that differ.", counts),
        Exhibit(
            "changed_risks",
            "How far the shared patients' own risks moved, each averaged over the repeats.",
            pd.DataFrame(row for pairing in changed for row in _moves(pairing)),
        ),
        Exhibit(
            "changed_results",
            "Every result that differs, as each run reported it.",
            pd.concat(map(_results, changed)),
            folded=True,
        ),
    ]
    return Section("What changed", text, [one for one in exhibits if len(one.table)], summary=summary)


def _counts(changes: Changes) -> Iterator[tuple[str, str, int]]:
    yield "rows in both", "", len(changes.later)
    yield "rows added", "", changes.added
    yield "rows removed", "", changes.removed
    for column, cells in (changes.cells or {}).items():
        yield "cells changed", column, cells
    for column in changes.columns_added:
        yield "column added", column, 1
    for column in changes.columns_removed:
        yield "column removed", column, 1


def _about_table(pairing: Pairing) -> str:
    changes = pairing.changes
    parts = []
    if changes.cells:
        most_first = sorted(changes.cells.items(), key=lambda pair: -pair[1])
        places = [f"{cells:,} in {column}" for column, cells in most_first[:_MOST_COLUMNS_IN_A_SENTENCE]]
        if rest := len(most_first) - len(places):
            places.append(f"the rest in {counted(rest, 'other column')}")
        parts.append(f"{counted(sum(changes.cells.values()), 'cell')} changed ({in_words(places)})")
    for count, noun, verb in [
        (changes.added, "row", "added"),
        (changes.removed, "row", "removed"),
        (len(changes.columns_added), "column", "added"),
        (len(changes.columns_removed), "column", "removed"),
    ]:
        if count:
            parts.append(f"{counted(count, noun)} {verb}")
    if changes.is_reordered:
        parts.append("the rows in another order")
    if changes.cells is None:
        parts.append("a table that differs in unknown cells")
    return f"Against {pairing.reference}, {pairing.name} has {in_words(parts)}."


def _about_result(pairing: Pairing) -> str:
    model, other = pairing.models[0]
    metric = pairing.after.observed.headline[0]
    before = pairing.before.estimates[other, metric]
    after = pairing.after.estimates[model, metric]
    return (
        f"The first model's {find_metric(metric).label} went from {signed(before, '.3f')} to "
        f"{signed(after, '.3f')}, and a shared patient's risk moved by "
        f"{100 * _moved(pairing, model, other).mean():.1f} percentage points on average."
    )


def _about_pairing(pairing: Pairing) -> Iterator[str]:
    sentence = f"{pairing.name} is paired with {pairing.reference} on {counted(len(pairing.rows), 'row')}"
    if pairing.corrected_outcomes:
        sentence += f", leaving out {pairing.corrected_outcomes:,} whose outcome changed"
    yield f"{sentence}."
    if pairing.changes.cells is None:
        yield (
            "Its rows are matched by their numbers, and its cells cannot be counted: a run was made by an "
            "earlier cadrisk or with another cache folder, or most columns were renamed."
        )
    if pairing.after.is_k_fold and pairing.before.is_k_fold and not pairing.has_same_folds:
        ours = pairing.ours(pairing.after.first)[0]
        theirs = pairing.theirs(pairing.before.first)[0]
        yield (
            f"{np.mean(ours.fold != theirs.fold):.0%} of them fell into another fold. That alone moves their "
            "risks and the results, as another seed would."
        )


def _moves(pairing: Pairing) -> Iterator[dict[str, object]]:
    for model, other in pairing.models:
        moved = _moved(pairing, model, other)
        yield {
            "run": pairing.name,
            "model": pairing.after.labels[model],
            "against": pairing.before.labels[other],
            "rows": len(moved),
            "mean_move": moved.mean(),
            f"rows that moved by over {_LARGE_MOVE:g}": int((moved > _LARGE_MOVE).sum()),
        }


def _moved(pairing: Pairing, model: str, other: str) -> pd.Series:
    return (_mean_risks(pairing.ours(model)) - _mean_risks(pairing.theirs(other))).abs()


def _mean_risks(repeats: list[Predicted]) -> pd.Series:
    return pd.concat(pd.Series(one.risks[:, 0], one.rows) for one in repeats).groupby(level=0).mean()


def _results(pairing: Pairing) -> pd.DataFrame:
    estimates = {"before": pairing.before.estimates, "after": pairing.after.estimates}
    table = pd.concat(estimates, axis=1, join="inner").reset_index()
    table["change"] = table["after"] - table["before"]
    table["model"] = table["model"].map(pairing.after.labels)
    table.insert(0, "run", pairing.name)
    return table[~np.isclose(table["after"], table["before"], rtol=0, atol=_ROUNDING, equal_nan=True)]

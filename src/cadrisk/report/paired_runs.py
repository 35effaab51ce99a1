"""Paired differences between finished runs, from what they stored."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cadrisk.analyses.common.pairs import UNDECIDED, Side, method, paired_differences, with_verdicts
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import Array
from cadrisk.stats.bootstrap import Bootstrap
from cadrisk.stats.sample import Predicted
from cadrisk.store.changes import Changes, find_changes
from cadrisk.store.predictions import StoredPredictions
from cadrisk.store.runs import Run
from cadrisk.words import in_words

# If more of the shared patients have another outcome, it was redefined and not corrected.
_MOST_CORRECTED_OUTCOMES = 0.1


@dataclass(frozen=True, eq=False)
class Pairing:
    """A run beside an earlier one, its reference. Rows are numbered as in the later run's file."""

    name: str
    after: StoredPredictions
    reference: str
    before: StoredPredictions
    changes: Changes

    @cached_property
    def rows(self) -> Array:
        """Those that both runs tested, with the same outcome."""
        return self._tested_by_both.index[self._tested_by_both].to_numpy()

    @property
    def corrected_outcomes(self) -> int:
        return len(self._tested_by_both) - len(self.rows)

    @property
    def models(self) -> list[tuple[str, str]]:
        """Each model with its namesake, or else with the reference's first model."""
        return [
            (model, model if model in self.before.repeats else self.before.first)
            for model in self.after.repeats
        ]

    @cached_property
    def has_same_folds(self) -> bool:
        ours = self.ours(self.after.first)
        theirs = self.theirs(self.before.first)
        return len(ours) == len(theirs) and all(
            np.array_equal(one.rows, other.rows) and np.array_equal(one.fold, other.fold)
            for one, other in zip(ours, theirs, strict=True)
        )

    @property
    def is_k_fold(self) -> bool:
        return self.after.is_k_fold and self.before.is_k_fold and self.has_same_folds

    @property
    def is_sound(self) -> bool:
        """Runs of one table that differ in their folds are left apart: that difference is only luck."""
        if not len(self.rows) or self.corrected_outcomes > _MOST_CORRECTED_OUTCOMES * len(
            self._tested_by_both
        ):
            return False
        are_split = self.after.is_split and self.before.is_split
        return self.has_same_folds or not (are_split and self.changes.is_same_table)

    def ours(self, model: str) -> list[Predicted]:
        return self._shared(self.after.repeats[model])

    def theirs(self, model: str) -> list[Predicted]:
        renumbered = [replace(one, rows=self._later_row[one.rows]) for one in self.before.repeats[model]]
        return self._shared([one.take(np.argsort(one.rows)) for one in renumbered])

    def _shared(self, repeats: list[Predicted]) -> list[Predicted]:
        shared = [one.take(np.isin(one.rows, self.rows)) for one in repeats]
        return [one for one in shared if len(one.rows)]

    @cached_property
    def _later_row(self) -> Array:
        rows = np.full(self.before.rows.max() + 1, -1)
        rows[self.changes.earlier] = self.changes.later
        return rows

    @cached_property
    def _tested_by_both(self) -> pd.Series:
        """For each such row, whether its outcome is the same."""
        ours = self.after.outcomes
        theirs = self.before.outcomes.set_axis(self._later_row[self.before.outcomes.index])
        rows = np.intersect1d(ours.index, theirs.index)
        return pd.Series(np.isclose(ours.loc[rows], theirs.loc[rows]).all(axis=1), rows)


def pair_runs(runs: dict[str, Run]) -> tuple[list[Pairing], list[str]]:
    """Each run with the first one that it can be paired with, and the names of those first ones."""
    references: dict[str, StoredPredictions] = {}
    pairings = []
    for name, run in runs.items():
        stored = StoredPredictions(run)
        if pairing := _first_pairing(name, stored, references):
            pairings.append(pairing)
        else:
            references[name] = stored
    return pairings, list(references)


def _first_pairing(
    name: str, after: StoredPredictions, references: dict[str, StoredPredictions]
) -> Pairing | None:
    for reference, before in references.items():
        if after.asks_the_same_as(before) and (changes := find_changes(before, after)):
            pairing = Pairing(name, after, reference, before, changes)
            if pairing.is_sound:
                return pairing
    return None


def paired_runs(pairings: list[Pairing], references: list[str]) -> Section:
    """The differences within `pairings`. The `references` could not be paired with each other."""
    summary = []
    if len(references) > 1:
        summary.append(
            "Not paired with each other, as they have other patients, another outcome or horizon, or the "
            f"same table in other folds: {in_words(references)}."
        )
    if not pairings:
        return Section("Paired differences", [], [], summary=summary)
    table = with_verdicts(pd.concat(map(_differences, pairings), ignore_index=True))
    if clear := int((table["verdict"] != UNDECIDED).sum()):
        summary.insert(0, f"{clear} of {len(table)} paired differences are clear.")
    else:
        summary.insert(0, "These data cannot tell the paired runs apart.")
    methods = sorted({method(k_fold=pairing.is_k_fold) for pairing in pairings})
    text = [f"Differences are tested by {in_words(methods)}, with Holm's correction over the pairs."]
    caption = "Each run minus the first one with the same patients, on those whom both tested."
    return Section(
        "Paired differences", text, [Exhibit("paired_differences", caption, table)], summary=summary
    )


def _differences(pairing: Pairing) -> pd.DataFrame:
    after = pairing.after
    others = {
        model: Side(f"{pairing.before.labels[model]} ({pairing.reference})", pairing.theirs(model))
        for model in pairing.before.repeats
    }
    pairs = [
        (Side(f"{after.labels[model]} ({pairing.name})", pairing.ours(model)), others[other])
        for model, other in pairing.models
    ]
    config = after.run.manifest["config"]
    bootstrap = Bootstrap(after.patient, pairing.rows, config["bootstrap"], config["seed"])
    return paired_differences(pairs, after.observed, bootstrap, k_fold=pairing.is_k_fold)

"""A finished run's held-out predictions, read back. Rows are numbered as in the input file."""

from functools import cached_property

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.outcomes.kinds import read_back
from cadrisk.outcomes.observed import Observed
from cadrisk.stats.sample import Predicted
from cadrisk.store.cells import Cells, read_cells
from cadrisk.store.runs import Run

# A run does not store how much refitting varies its risks, so a comparison assumes the most that it can.
_REFIT_SHARE = 1.0


class StoredPredictions:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.labels: dict[str, str] = run.manifest["labels"]
        self.table = run.predictions

    @property
    def first(self) -> str:
        """The model that leads the run."""
        return self.table["model"].iloc[0]

    @property
    def is_split(self) -> bool:
        """Whether its patients were split into some to train on and some to test."""
        return self.run.manifest["kind"] == "run"

    @property
    def is_k_fold(self) -> bool:
        return self.is_split and self.run.manifest["config"]["validation"]["scheme"] == "nested"

    @property
    def horizon(self) -> float | None:
        return self.run.manifest["config"]["dataset"].get("horizon")

    @cached_property
    def estimates(self) -> pd.Series:
        """By model and metric."""
        return self.run.metrics.set_index(["model", "metric"])["estimate"]

    @cached_property
    def cells(self) -> Cells | None:
        return read_cells(self.run)

    @cached_property
    def rows(self) -> Array:
        """Those that were analysed, tested or not."""
        return self.run.read("patients.csv")["row"].to_numpy()

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """Of each tested row."""
        return self.table.drop_duplicates("row").set_index("row").filter(["outcome", "time"])

    @cached_property
    def tested(self) -> Array:
        return np.unique(self.table["row"])

    @cached_property
    def patient(self) -> Array:
        patients = self.run.read("patients.csv")
        numbers = np.zeros(patients["row"].max() + 1, int)
        numbers[patients["row"]] = patients["patient"]
        return numbers

    @cached_property
    def observed(self) -> Observed:
        by_row = self.table.drop_duplicates("row").set_index("row").drop(columns="model")
        return read_back(by_row.reindex(range(len(self.patient)), fill_value=0), self.horizon).within(
            self.tested
        )

    @cached_property
    def repeats(self) -> dict[str, list[Predicted]]:
        scoring = self.run.manifest["config"]["validation"].get("scoring", "folds")
        models: dict[str, list[Predicted]] = {}
        for (model, _), rows in self.table.groupby(["model", "repeat"], sort=False):
            risks = self.observed.risks_in(rows)
            predicted = Predicted(
                rows=rows["row"].to_numpy(),
                fold=rows["fold"].to_numpy(),
                risks=risks,
                call=self.observed.plain_call(risks),
                is_scored_by_fold=self.is_k_fold and scoring == "folds",
                refit_share=_REFIT_SHARE if self.is_k_fold and self._is_learned(model) else 0,
            )
            models.setdefault(model, []).append(predicted)
        return models

    def by_row(self, model: str) -> pd.DataFrame:
        """Each tested row's outcome, and a model's mean risk for it."""
        return self.table[self.table["model"] == model].groupby("row")[["outcome", "risk"]].mean()

    def asks_the_same_as(self, other: "StoredPredictions") -> bool:
        """Whether both runs predict the same kind of outcome, within the same horizon."""
        return self.horizon == other.horizon and self.observed.classes == other.observed.classes

    def _is_learned(self, model: str) -> bool:
        settings = self.run.manifest["config"]["models"][model]
        return not (settings.get("risk") or settings.get("score"))

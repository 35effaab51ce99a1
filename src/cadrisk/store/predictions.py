"""A finished run's held-out predictions, read back. Rows are numbered as in the input file."""

from functools import cached_property

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.outcomes.kinds import read_back
from cadrisk.outcomes.observed import Observed
from cadrisk.stats.sample import Predicted
from cadrisk.store.runs import Run


class StoredPredictions:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.labels: dict[str, str] = run.manifest["labels"]
        self.table = run.predictions

    @property
    def is_k_fold(self) -> bool:
        manifest = self.run.manifest
        return manifest["kind"] == "run" and manifest["config"]["validation"]["scheme"] == "nested"

    @property
    def horizon(self) -> float | None:
        return self.run.manifest["config"]["dataset"].get("horizon")

    @cached_property
    def design(self) -> pd.DataFrame:
        """Who was tested in which fold, and their outcome."""
        of_first_model = self.table["model"] == self.table["model"].iloc[0]
        return self.table[of_first_model].filter(["row", "repeat", "fold", "outcome", "time"])

    @cached_property
    def tested(self) -> Array:
        return np.unique(self.design["row"])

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
        models: dict[str, list[Predicted]] = {}
        for (model, _), rows in self.table.groupby(["model", "repeat"], sort=False):
            risks = self.observed.risks_in(rows)
            predicted = Predicted(
                rows["row"].to_numpy(), rows["fold"].to_numpy(), risks, self.observed.plain_call(risks)
            )
            models.setdefault(model, []).append(predicted)
        return models

    def pairs_with(self, other: "StoredPredictions") -> bool:
        """Whether both runs tested the same patients in the same folds."""
        ours = self.run.manifest["data"]
        theirs = other.run.manifest["data"]
        same_table = ours["digest"] == theirs["digest"] or ours["cells"] == theirs["cells"]
        return same_table and self.horizon == other.horizon and self.design.equals(other.design)

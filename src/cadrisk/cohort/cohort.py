"""The patients as every later step sees them."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.outcome import Outcome
from cadrisk.cohort.times import Times
from cadrisk.columns.column import Column
from cadrisk.errors import UserError, suggestion
from cadrisk.findings import Finding
from cadrisk.outcomes.follow_up import FollowUp
from cadrisk.outcomes.kinds import of_classes
from cadrisk.outcomes.observed import Observed
from cadrisk.reading.table import Table
from cadrisk.reading.text import name_key
from cadrisk.stats.survival import CENSORED, COMPETING


@dataclass(frozen=True)
class Cohort:
    title: str
    columns: tuple[Column, ...]
    outcome: Outcome
    X: Array  # numbers and level positions, one column for each of `columns`
    y: Array  # 0 for the healthiest class
    rows: Array  # positions among the input's data rows
    patient: Array  # the same number for all of a patient's rows
    site: Array | None  # the centre's name
    table: Table  # the same rows as the file has them, with the columns that are no predictors
    flow: tuple[tuple[str, int], ...]  # the rows read, then each reason for leaving some out
    findings: tuple[Finding, ...]
    times: Times | None = None  # with follow-up; `y` then marks the events within the horizon
    scores: dict[str, Array] = field(default_factory=dict)  # the risks of each model that learns nothing

    def __len__(self) -> int:
        return len(self.y)

    @property
    def classes(self) -> int:
        return len(self.outcome.classes)

    @cached_property
    def observed(self) -> Observed:
        if self.times and self.outcome.horizon:
            return FollowUp.of(self.times.time, self.times.status, self.outcome.horizon, self._covariates())
        return of_classes(self.y, self.classes)

    @property
    def by_outcome(self) -> dict[str, Array]:
        """A mask for each way in which the outcome turned out, under its name."""
        if self.times is None:
            return {name: self.y == grade for grade, name in enumerate(self.outcome.names)}
        time = self.times.time
        status = self.times.status
        competing = (status == COMPETING) & (time <= self.outcome.horizon)
        censored = (status == CENSORED) & (time < self.outcome.horizon)
        groups = {
            f"Event-free at {self.outcome.time_span()}": (self.y == 0) & ~competing & ~censored,
            self.outcome.label: self.y == 1,
            "Competing event first": competing,
            "Censored earlier": censored,
        }
        return {name: mask for name, mask in groups.items() if mask.any()}

    @property
    def patients(self) -> int:
        return len(np.unique(self.patient))

    @property
    def digest(self) -> str:
        parts = [self.X, self.y, self.rows, self.patient, *self.scores.values()]
        if self.times:
            parts += [self.times.time, self.times.status, np.array(self.outcome.horizon)]
        return hashlib.sha256(b"".join(part.astype(float).tobytes() for part in parts)).hexdigest()

    def position(self, name: str, wanted_by: str) -> int:
        """Where a predictor is among the columns. `wanted_by` is the setting that names it."""
        names = [column.name for column in self.columns]
        if name in names:
            return names.index(name)
        keys = [name_key(known) for known in names]
        if name_key(name) in keys:
            return keys.index(name_key(name))
        raise UserError(f"{wanted_by}: '{name}' is not a predictor. {suggestion(name, names)}")

    def take(self, rows: Array) -> Self:
        return replace(
            self,
            X=self.X[rows],
            y=self.y[rows],
            rows=self.rows[rows],
            patient=pd.factorize(self.patient[rows])[0],
            site=None if self.site is None else self.site[rows],
            table=self.table.take(rows),
            times=self.times.take(rows) if self.times else None,
            scores={name: risks[rows] for name, risks in self.scores.items()},
        )

    def _covariates(self) -> Array:
        """The predictors and the centre, with a column for each level: what censoring may depend on."""
        parts = [
            values[:, None] == np.arange(1, len(column.levels)) if column.levels else values[:, None]
            for column, values in zip(self.columns, self.X.T, strict=True)
        ]
        if self.site is not None:
            parts.append(self.site[:, None] == np.unique(self.site)[1:])
        return np.hstack(parts, dtype=float)

"""The ways from an equation's sums to a model's output. Each also says itself in words and in a table."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.outcome import Outcome
from cadrisk.equation.terms import printed
from cadrisk.model.links import through_link


class Link(ABC):
    @abstractmethod
    def outputs(self, sums: Array) -> Array: ...

    @abstractmethod
    def told(self, sums: int) -> str:
        """How a reader gets from that many sums to the risk."""

    def baseline(self, outcome: Outcome) -> pd.DataFrame | None:
        """The numbers that it needs besides the sums."""
        return None

    def sum_name(self, number: int) -> str:
        return f"grade_{number + 1}"


@dataclass(frozen=True, eq=False)
class LogOdds(Link):
    """A sum for each question, or one sum for all of them."""

    offsets: Array  # added for each question

    def outputs(self, sums: Array) -> Array:
        return through_link(sums + self.offsets, "logistic")

    def told(self, sums: int) -> str:
        if len(self.offsets) == 1:
            return "The sum is the log-odds: risk = 1 / (1 + exp(−sum))."
        if sums == 1:
            return (
                "The risk of a grade or worse is 1 / (1 + exp(−(sum + add))), with that grade's add from the "
                "baseline table. Grades are numbered from 0."
            )
        return (
            "Each grade above grade 0 has its own sum. The risk of that grade or worse is "
            "1 / (1 + exp(−sum)), but never more than that of the grade before."
        )

    def baseline(self, outcome: Outcome) -> pd.DataFrame | None:
        if not self.offsets.any():
            return None
        return pd.DataFrame(enumerate(map(printed, self.offsets), 1), columns=["grade", "add"])


@dataclass(frozen=True)
class Multinomial(Link):
    def outputs(self, sums: Array) -> Array:
        return through_link(np.pad(sums, ((0, 0), (1, 0))), "softmax")

    def told(self, sums: int) -> str:
        return (
            "Each grade above grade 0 has its own sum, which is its log-odds against grade 0. The "
            "probability of a grade is exp(its sum) / (1 + the total of exp(sum) over these grades), and "
            "the risk of a grade or worse is the total of those probabilities."
        )


@dataclass(frozen=True)
class Score(Link):
    def outputs(self, sums: Array) -> Array:
        return sums

    def told(self, sums: int) -> str:
        return "The sum is a score."

"""What every predictor offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar

from cadrisk.arrays import Array
from cadrisk.model.links import Link


@dataclass(frozen=True)
class Contributions:
    """Each column's share of some margins, which `link` should turn into the predictor's output."""

    values: Array  # by (row, margin, column)
    base: Array  # by (row, margin)
    link: Link


@dataclass(frozen=True, eq=False)
class Predictor(ABC):
    keeps_rows: ClassVar[bool] = False  # whether it holds, or may hold, the patients that it trained on

    @abstractmethod
    def output(self, Z: Array) -> Array:
        """Risks, or a single column of scores."""

    def contributions(self, Z: Array, centre: Array) -> Contributions | None:
        """Exact SHAP values, if they can be had. `centre` is the mean of the background rows."""
        return None

    def __getstate__(self) -> dict[str, Any]:
        """A library's live object is made again where it is needed."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

"""A predictor's description, and the one way its cells become numbers, in training and in use."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.reading.numbers import read_numbers
from cadrisk.reading.table import Table
from cadrisk.reading.text import fold, level_keys


@dataclass(frozen=True)
class Column:
    """A number, or a category whose values are positions in `levels`. NaN is missing."""

    name: str
    label: str
    unit: str = ""
    levels: tuple[str, ...] = ()  # as the file spells them
    level_names: tuple[str, ...] = ()  # as the reader sees them
    range: tuple[float, ...] = ()  # plausible
    seen: tuple[float, ...] = ()  # where the middle 99% of the cohort lies
    missing: tuple[str, ...] = ()
    modifiable: bool = False

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in stored.items()}
        return cls(**fields)

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    def show(self, value: float) -> str:
        if np.isnan(value):
            return "missing"
        if self.levels:
            return self.level_names[int(value)]
        return np.format_float_positional(value, 3 + (abs(value) >= 1000) * 4, fractional=False, trim="-")

    def describe(self, value: float) -> str:
        """`Chest pain: asymptomatic` or `ST depression 2.3 mm`."""
        if self.levels or np.isnan(value):
            return f"{self.label}: {self.show(value)}"
        return f"{self.label} {self.show(value)} {self.unit}".strip()

    def encode(self, table: Table, name: str) -> tuple[Array, dict[str, Array]]:
        """The values in column `name`, and for each kind of trouble the rows that have it."""
        positions, cells = table.distinct(name)
        codes = {fold(code) for code in self.missing}
        coded = np.array([fold(cell) in codes for cell in cells] if codes else [False] * len(cells))[
            positions
        ]
        if self.levels:
            known = {key: at for at, key in enumerate(level_keys(self.levels))}
            known = {key: at for at, key in enumerate(level_keys(self.level_names))} | known
            keys = level_keys(cells, like=self.levels)
            values = np.array([known.get(key, np.nan) for key in keys], float)[positions]
            given = np.array([key is not None for key in keys])[positions]
            trouble = {"unseen_level": given & np.isnan(values) & ~coded}
        else:
            numbers = read_numbers(table, name)
            values = numbers.values
            coded = coded | np.isin(values, pd.to_numeric(list(codes), errors="coerce"))
            low, high = self.range or (-np.inf, np.inf)
            implausible = ((values < low) | (values > high)) & ~coded
            trouble = {"not_a_number": numbers.strays & ~coded, "implausible_value": implausible}
            trouble["limit_value"] = numbers.limits
            values = np.where(implausible, np.nan, values)
            trouble["far_outside"] = self._far(values) & ~coded
        return np.where(coded, np.nan, values), trouble | {"missing_code": coded}

    def _far(self, values: Array) -> Array:
        """Beyond the seen range by half its width, or under half its lowest value, as in another unit."""
        low, high = self.seen or (-np.inf, np.inf)
        margin = (high - low or 1) / 2
        lowest = low / 2 if low > high / 25 > 0 else low - margin  # unless the values reach down to nothing
        return (values < max(lowest, low - margin)) | (values > high + margin)

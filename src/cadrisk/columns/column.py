"""A predictor's description: all that a model remembers of a column."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cadrisk.arrays import Array
from cadrisk.reading.text import MISSING, YES_NO, fold, level_keys, synonyms

# Values that start below this share of their highest one reach down to nothing, so none is too small.
_NEAR_ZERO = 1 / 25


@dataclass(frozen=True)
class Column:
    """A number, or a category whose values are positions in `levels`. NaN is missing.

    Saved models store these fields, so a new one needs a default under which they keep their risks.
    """

    name: str
    label: str
    unit: str = ""
    levels: tuple[str, ...] = ()  # as the file spells them
    level_names: tuple[str, ...] = ()  # as the reader sees them
    range: tuple[float, ...] = ()  # plausible
    seen: tuple[float, ...] = ()  # round numbers that enclose the middle 99% of the cohort
    missing: tuple[str, ...] = ()
    modifiable: bool = False
    pooled: bool = False  # the last level stands for all that only a few patients had
    dash_is_missing: bool = False  # a yes/no column that was not written with + and -
    written_unit: str = ""  # as the cells or the heading had it
    decimal_mark: str = "."  # empty if all values were whole
    thousands_mark: str = ""
    never_negative: bool = False
    codes: tuple[float, ...] = ()  # the values of a number that took only a few small whole ones
    split_from: str = ""  # the file's column, if this is one half of its 120/80

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        fields: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()
        }
        return cls(**fields)

    @property
    def source(self) -> str:
        """The name of the file's column that this one is read from."""
        return self.split_from or self.name

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    @property
    def units(self) -> set[str]:
        """The ways in which the column's unit is known to be written."""
        return {self.unit, self.written_unit} - {""}

    @property
    def listed_levels(self) -> dict[str, str]:
        """Each level's spelling and its name, without the pool of rare ones."""
        pairs = list(zip(self.levels, self.level_names or self.levels, strict=True))
        return dict(pairs[:-1] if self.pooled else pairs)

    @property
    def blank_is_no(self) -> bool:
        return self.levels[:1] == ("",)

    @property
    def is_yes_no(self) -> bool:
        """Whether the values 0 and 1 mean no and yes, so that a formula may compute with them."""
        if len(self.levels) != 2 or self.pooled:
            return False
        return self.blank_is_no or ["no", "yes"] in (level_keys(self.levels), level_keys(self.level_names))

    def level_of(self, text: Any) -> int | None:
        """The position of the level that a cell, a level's name or a synonym stands for."""
        return self.level_positions().get(fold(text))

    def level_positions(self) -> dict[str, int]:
        """Every folded text that stands for a level. Spellings outrank names, and both outrank synonyms."""
        spellings = [fold(level) for level in self.listed_levels]
        names = [fold(name) for name in self.listed_levels.values()]
        positions: dict[str, int] = {}
        if self.blank_is_no and len(spellings) == 2:
            positions |= {text: int(meaning == "yes") for text, meaning in YES_NO.items()}
        positions |= _synonym_positions(spellings)
        # Where 1 and 2 are named yes and no, a 0 is not a no.
        positions |= {text: level for text, level in _synonym_positions(names).items() if not text.isdigit()}
        for texts in (names, spellings):
            for level, text in enumerate(texts):
                stands_for_blank = text in MISSING and text != "-"
                positions |= dict.fromkeys(MISSING if stands_for_blank else [text], level)
        return positions

    def is_far(self, values: Array) -> Array:
        """Beyond the seen range by half its width, or under half its lowest value, as in another unit."""
        if not self.seen:
            return np.zeros(len(values), bool)
        low, high = self.seen
        margin = (high - low or 1) / 2
        lowest = low - margin
        if low > _NEAR_ZERO * high > 0:
            lowest = max(lowest, low / 2)
        elif low >= 0:
            lowest = max(lowest, 0)
        return (values < lowest) | (values > high + margin)

    def show(self, value: float) -> str:
        if np.isnan(value):
            return "missing"
        if self.levels:
            return self.level_names[int(value)]
        digits = 7 if abs(value) >= 1000 else 3
        return np.format_float_positional(value, digits, fractional=False, trim="-")

    def describe(self, value: float) -> str:
        """`Chest pain: asymptomatic` or `ST depression 2.3 mm`."""
        if self.levels or np.isnan(value):
            return f"{self.label}: {self.show(value)}"
        return f"{self.label} {self.show(value)} {self.unit}".strip()


def _synonym_positions(texts: list[str]) -> dict[str, int]:
    united = synonyms(texts)
    level_by_meaning = {united[text]: level for level, text in enumerate(texts) if text in united}
    return {text: level_by_meaning[meaning] for text, meaning in united.items()}

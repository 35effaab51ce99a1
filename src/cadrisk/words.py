"""Lists and intervals as a reader wants them in a sentence."""

import math
from collections.abc import Iterable, Sequence


def in_words(items: Sequence[str]) -> str:
    """`a, b and c`."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def signed(value: float, form: str) -> str:
    """With a typographic minus, which a value that rounds to zero does not get."""
    text = f"{value:{form}}"
    if not text.strip("-0.%"):
        text = f"{0.0:{form}}"
    return text.replace("-", "−")


def with_interval(values: Iterable[float], form: str = ".2f", lead: str = "95% CI ") -> str:
    """An estimate, its low end and its high end, as `0.81 (95% CI 0.75 to 0.86)`."""
    values = list(values)
    if math.isnan(values[0]):
        return "not estimable"
    estimate, low, high = (signed(value, form) for value in values)
    if math.isnan(values[1]):
        return estimate
    return f"{estimate} ({lead}{low} to {high})"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"

"""A table of numbers as a reader wants to see it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.stats.metrics import METRICS, find_metric
from cadrisk.words import signed, with_interval

_HEADINGS = {name: metric.label for name, metric in METRICS.items()} | {
    "estimate": "Estimate (95% CI)",
    "p": "p",
    "p_holm": "p (Holm)",
    "sd": "SD",
    "df": "df",
    "chi_squared": "χ²",
    "i_squared": "I²",
    "positive_likelihood_ratio": "LR+",
    "negative_likelihood_ratio": "LR−",
    "missed_per_1000": "Missed per 1,000",
    "mean_shap": "Mean |SHAP|",
    "local_r2": "Local R²",
}
_MEASURES = {"likelihood_ratio": "Likelihood ratio (χ²)"}
_P_VALUES = ("p", "p_holm")
_ABSENT = "–"


class Readable(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    numeric: list[bool]  # for each column


def readable(table: pd.DataFrame) -> Readable:
    """Empty columns are left out, and an estimate's bounds join it in its cell."""
    bounds = {name: (f"{name}_low", f"{name}_high") for name in table} | {"estimate": ("low", "high")}
    bounds = {name: pair for name, pair in bounds.items() if name in table and pair[0] in table}
    joined = {end for pair in bounds.values() for end in pair}
    columns = {}
    for name, values in table.items():
        if name in joined or not (values.notna() & (values != "")).any():
            continue
        if name in bounds:
            columns[name] = _intervals(table[[name, *bounds[name]]].to_numpy(float))
        elif name == "metric":
            columns[name] = [find_metric(metric).label for metric in values]
        elif name == "measure":
            columns[name] = [_MEASURES.get(measure, _heading(measure)) for measure in values]
        else:
            columns[name] = [_cell(value, is_p=name in _P_VALUES) for value in values]
    return Readable(
        headings=[_heading(name) for name in columns],
        rows=[list(row) for row in zip(*columns.values(), strict=True)],
        numeric=[
            table[name].dtype.kind in "fiu" or _look_like_numbers(cells) for name, cells in columns.items()
        ],
    )


def _heading(name: str) -> str:
    plain = name.replace("_", " ") if name.isidentifier() else name
    return _HEADINGS.get(name, plain[:1].upper() + plain[1:])


def _look_like_numbers(cells: list[str]) -> bool:
    return all(cell[:1] in "0123456789−–-" for cell in cells)


def _intervals(triples: Array) -> list[str]:
    all_small = np.nanmax(np.abs(triples[:, 0])) < 0.05
    form = ".4f" if all_small else ".3f"
    return [_ABSENT if np.isnan(triple[0]) else with_interval(triple, form, lead="") for triple in triples]


def _cell(value: Any, *, is_p: bool) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return _ABSENT
    if not isinstance(value, float):
        return str(value)
    if is_p and value < 0.001:
        return "< 0.001"
    return signed(value, ",.3f" if abs(value) < 10 else ",.1f")

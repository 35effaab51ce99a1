"""A table of numbers as a reader wants to see it."""

from typing import Any

import numpy as np
import pandas as pd

from cadrisk.analyses.common.section import with_interval
from cadrisk.stats.metrics import BINARY, GRADED, REGRESSION, find_metric

_HEADINGS = {name: metric.label for name, metric in (BINARY | GRADED | REGRESSION).items()} | {
    "estimate": "Estimate (95% CI)",
    "p": "p",
    "p_holm": "p (Holm)",
    "sd": "SD",
    "mean_shap": "Mean |SHAP|",
    "local_r2": "Local R²",
}


def readable(table: pd.DataFrame) -> tuple[list[str], list[list[str]], list[bool]]:
    """Headings, rows of text, and which columns are numbers."""
    headings, columns, numeric = [], [], []
    bounds = {name: (f"{name}_low", f"{name}_high") for name in table} | {"estimate": ("low", "high")}
    bounds = {name: pair for name, pair in bounds.items() if name in table and pair[0] in table}
    for name, values in table.items():
        if any(name in pair for pair in bounds.values()) or not (values.notna() & (values != "")).any():
            continue
        if name in bounds:
            triples = table[[name, *bounds[name]]].to_numpy(float)
            form = ".4f" if np.nanmax(np.abs(triples[:, 0])) < 0.05 else ".3f"
            columns.append(["–" if np.isnan(t[0]) else with_interval(t, form, "") for t in triples])
        elif name == "metric":
            columns.append([find_metric(metric).label for metric in values])
        else:
            columns.append([_cell(value, name in ("p", "p_holm")) for value in values])
        plain = name.replace("_", " ") if name.isidentifier() else name
        headings.append(_HEADINGS.get(name, plain[:1].upper() + plain[1:]))
        numeric.append(values.dtype.kind in "fiu" or all(cell[:1] in "0123456789−–" for cell in columns[-1]))
    return headings, [list(row) for row in zip(*columns, strict=True)], numeric


def _cell(value: Any, is_p: bool) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return str(value)
    if np.isnan(value):
        return "–"
    if is_p and value < 0.001:
        return "< 0.001"
    return f"{value:,.{3 if abs(value) < 10 else 1}f}".replace("-", "−")

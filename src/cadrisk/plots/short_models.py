"""Figures about models with few predictors."""

from typing import Any

import numpy as np
import pandas as pd

from cadrisk.plots.drawing import BLUE, guide, legend, line_style, name_rows, panels, single, wrap

_MEASURES = {"roc_auc": "ROC-AUC", "brier": "Brier score"}


def by_size(figure: Any, table: pd.DataFrame) -> None:
    """Each size has its own place on the axis, because the last may be hundreds."""
    sizes = np.unique(table["predictors"])
    models = list(table.groupby("model", sort=False))
    for axes, (measure, label) in zip(panels(figure, 2, height=2.8), _MEASURES.items(), strict=True):
        for number, (model, rows) in enumerate(models):
            style = line_style(number)
            x = np.searchsorted(sizes, rows["predictors"]) + 0.12 * (number - (len(models) - 1) / 2)
            axes.vlines(x, rows[f"{measure}_low"], rows[f"{measure}_high"], color=style["color"], alpha=0.4)
            axes.plot(x, rows[measure], marker="o", markersize=3.5, label=model, **style)
        axes.set_xticks(range(len(sizes)), map(str, sizes))
        axes.set(xlabel="Predictors, at most", ylabel=label)
    legend(figure.axes[1], beside=False)  # the Brier score falls, and leaves room above


def frequencies(figure: Any, table: pd.DataFrame, *, most: int) -> None:
    totals = table.groupby("predictor", sort=False)["share"].sum()
    order = totals.sort_values(ascending=False, kind="stable").index[:most].tolist()
    models = list(table[table["predictor"].isin(order)].groupby("model", sort=False))
    axes = single(figure, height=0.9 + len(order) * (0.15 + 0.04 * len(models)))
    for number, (model, rows) in enumerate(models):
        colour = line_style(number)["color"]
        y = rows["predictor"].map(order.index) + 0.7 * ((number + 0.5) / len(models) - 0.5)
        axes.hlines(y, 0, 100 * rows["share"], color=colour, linewidth=1, label=model)
        faces = np.where(rows["in_final_model"] == "yes", colour, "white")
        axes.scatter(100 * rows["share"], y, s=22, c=faces, edgecolors=colour, zorder=3, clip_on=False)
    axes.axvline(50, **guide())
    name_rows(axes, order)
    axes.set(xlim=(0, 102), xlabel="Training sets that chose it (%)")
    if len(models) > 1:
        legend(axes)


def risk_by_total(figure: Any, table: pd.DataFrame, *, outcome: str) -> None:
    axes = single(figure, height=3, width=4.6)
    axes.plot(table["total"], 100 * table["risk"], marker="o", markersize=3.5, color=BLUE, clip_on=False)
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set(xlabel="Total points", ylabel=wrap(f"Risk of {outcome} (%)", width=40), ylim=(0, None))
    axes.set_ylim(top=min(100, axes.get_ylim()[1]))

"""The plots against time."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from cadrisk.plots.drawing import WIDTH, legend, line_style, panels

_COUNTED_TIMES = 6


def risk_curves(figure: Any, table: pd.DataFrame, *, xlabel: str) -> None:
    groups = list(table.groupby("group", sort=False))
    below = 0.3 + 0.2 * len(groups)
    figure.set_size_inches(WIDTH, 3.4 + below)
    curves, counts = figure.subplots(2, sharex=True, height_ratios=[3, below])
    grid = np.unique(table["time"])
    ticks = grid[np.linspace(0, len(grid) - 1, _COUNTED_TIMES).round().astype(int)]
    for number, (name, part) in enumerate(groups):
        style = line_style(number)
        curves.step(part["time"], part["observed_risk"], where="post", label=name, **style)
        curves.scatter(grid[-1], part["predicted_at_horizon"].iloc[0], s=22, color=style["color"], zorder=3)
        at_risk = part.set_index("time")["at_risk"].reindex(ticks, fill_value=0)
        for time, count in at_risk.items():
            counts.text(time, number, f"{count:,}", ha="center", va="center", size=8, color=style["color"])
    curves.set(
        ylim=(0, None), xlim=(-0.05 * grid[-1], 1.05 * grid[-1]), xlabel=xlabel, ylabel="Observed risk"
    )
    curves.yaxis.set_major_formatter(PercentFormatter(1))
    curves.set_xticks(ticks, [f"{tick:,.0f}" if grid[-1] >= 100 else f"{tick:.3g}" for tick in ticks])
    curves.tick_params(labelbottom=True)
    legend(curves, beside=False)

    counts.set_title("Number at risk", loc="left")
    counts.set_yticks(range(len(groups)), [name for name, _ in groups])
    counts.set_ylim(len(groups) - 0.5, -0.5)
    counts.tick_params(length=0, labelbottom=False)
    counts.spines[:].set_visible(False)


def over_time(figure: Any, table: pd.DataFrame, *, xlabel: str) -> None:
    models = list(table.groupby("model", sort=False))
    longest = table["time"].max()
    all_axes = panels(figure, 2, height=2.8)
    for axes, (metric, label) in zip(
        all_axes, {"roc_auc": "ROC-AUC", "brier": "Brier score"}.items(), strict=True
    ):
        for number, (name, part) in enumerate(models):
            style = line_style(number)
            x = part["time"] + 0.015 * longest * (number - (len(models) - 1) / 2)
            axes.plot(x, part[metric], marker="o", markersize=3.5, label=name, **style)
            axes.vlines(x, part[f"{metric}_low"], part[f"{metric}_high"], color=style["color"], linewidth=0.8)
        axes.set(xlim=(0, 1.08 * longest), xlabel=xlabel, ylabel=label)
    legend(all_axes[1])

"""The plots of how well a model does."""

from typing import Any

import numpy as np
import pandas as pd

from cadrisk.plots.drawing import BLUE, GREY, RED, guide, heatmap, legend, line_style, panels, single, wrap

_MOST_IN_AXES = 4  # a longer legend goes beside the plot


def curves(figure: Any, table: pd.DataFrame, *, labels: tuple[str, str], chance: tuple[float, float]) -> None:
    """The table's columns are the model, its area, x and y."""
    many = table["model"].nunique() > _MOST_IN_AXES
    axes = single(figure, height=4.2, width=7 if many else 4.6)
    for number, (model, part) in enumerate(table.groupby("model", sort=False)):
        _, area, x, y = (part[name] for name in part)
        axes.plot(x, y, label=f"{model} ({area.iloc[0]:.3f})", **line_style(number))
    axes.plot([0, 1], chance, **guide())
    axes.set(xlim=(-0.01, 1), ylim=(0, 1.01), xlabel=labels[0], ylabel=labels[1])
    legend(axes, beside=many)


def confusion(figure: Any, table: pd.DataFrame) -> None:
    axes = single(figure, height=3.2, width=4.2)
    counts = table.set_index("observed")
    heatmap(axes, counts.set_axis(counts.index, axis=1), form=",.0f", vmin=0)
    axes.set(xlabel="Called", ylabel="Observed")


def calibration(figure: Any, table: pd.DataFrame) -> None:
    parts = list(table.groupby("panel", sort=False))
    height = {1: 4.0, 2: 3.2, 4: 3.0}.get(len(parts), 2.2)
    for axes, (title, part) in zip(panels(figure, len(parts), height=height), parts, strict=True):
        curve = part[part["kind"] == "curve"]
        tenths = part[part["kind"] == "tenth"]
        axes.plot([0, 1], [0, 1], **guide())
        axes.fill_between(curve["predicted"], curve["low"], curve["high"], color=BLUE, alpha=0.2, linewidth=0)
        axes.plot(curve["predicted"], curve["observed"], color=BLUE)
        axes.scatter(tenths["predicted"], tenths["observed"], s=12, color="black", zorder=3, clip_on=False)
        top = min(1.0, 1.1 * np.nanmax(part[["predicted", "observed", "high"]].to_numpy(float)))
        axes.set(xlim=(0, top), ylim=(0, top), title=wrap(title, width=30))
    figure.supxlabel("Predicted risk")
    figure.supylabel("Observed share")


def risk_distribution(figure: Any, table: pd.DataFrame, *, names: tuple[str, ...]) -> None:
    axes = single(figure, height=3, width=5.6)
    edges = [0, *table["risk_to"]]
    for name, colour, label in zip(("without", "with"), (BLUE, RED), names, strict=True):
        axes.stairs(100 * table[name], edges, color=colour, fill=True, alpha=0.25)
        axes.stairs(100 * table[name], edges, color=colour, linewidth=1.3, label=label)
    axes.set(xlim=(0, edges[-1]), xlabel="Predicted risk", ylabel="Share of the group (%)")
    legend(axes, beside=False)


def decision_curves(figure: Any, table: pd.DataFrame) -> None:
    axes = single(figure)
    defaults = {
        "Treat all": {"color": GREY, "linestyle": "--"},
        "Treat none": {"color": GREY, "linestyle": ":"},
    }
    for number, (name, part) in enumerate(table.groupby("strategy", sort=False)):
        axes.plot(
            part["threshold"], part["net_benefit"], label=name, **defaults.get(name, line_style(number))
        )
        if number == 0:
            axes.fill_between(
                part["threshold"], part["low"], part["high"], color=BLUE, alpha=0.15, linewidth=0
            )
    top = table["high"].max()
    axes.set(xlim=(0, table["threshold"].max()), ylim=(-0.12 * top, 1.05 * top))
    axes.set(xlabel="Threshold risk", ylabel="Net benefit")
    legend(axes)

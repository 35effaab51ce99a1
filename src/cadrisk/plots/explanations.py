"""The plots of what a model relies on."""

from typing import Any

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.plots.drawing import BLUE, GREY, RED, guide, name_levels, name_rows, panels, single, wrap
from cadrisk.words import signed

_DOTS = {"linewidths": 0, "rasterized": True}
_ZERO_LINE = {"color": GREY, "linewidth": 0.8, "zorder": 0}


def beeswarm(figure: Any, table: pd.DataFrame, *, scale: str) -> None:
    """A category's colours run through its levels, and the first and last are named beside its row."""
    parts = list(table.groupby("predictor", sort=False))
    axes = single(figure, height=1.1 + 0.33 * len(parts))
    for row, (_, part) in enumerate(parts):
        known = part["value"].notna().to_numpy()
        shap = part["shap"].to_numpy()
        y = row + _swarm(shap)
        rank = part["value"][known].rank(method="dense" if part["level"].any() else "average")
        shade = (rank - rank.min()) / max(1, rank.max() - rank.min())
        axes.scatter(shap[~known], y[~known], s=7, color="#bbbbbb", **_DOTS)
        points = axes.scatter(shap[known], y[known], s=7, c=shade, cmap="viridis", vmin=0, vmax=1, **_DOTS)
    labels = [_swarm_label(name, part) for name, part in parts]
    name_rows(axes, labels)
    axes.set_yticklabels(labels, size=8)
    axes.axvline(0, **_ZERO_LINE)
    axes.set_xlabel(f"SHAP value ({scale})")
    key = figure.colorbar(points, ax=axes, aspect=40, pad=0.02, label="Value, or level (grey: missing)")
    key.set_ticks([0, 1], labels=["low,\nfirst", "high,\nlast"])
    key.outline.set_visible(False)


def _swarm(values: Array) -> Array:
    """Vertical offsets that are wide where the values are dense."""
    cell = np.digitize(values, np.histogram_bin_edges(values, 40))
    density = np.bincount(cell)[cell]
    return np.random.default_rng(0).uniform(-0.38, 0.38, len(values)) * np.sqrt(density / density.max())


def _swarm_label(name: object, part: pd.DataFrame) -> str:
    label = wrap(name, width=40, lines=1)
    levels = [
        wrap(level, width=20, lines=1) for level in part.dropna(subset="value")["level"].unique() if level
    ]
    return f"{label}\n({levels[0]} … {levels[-1]})" if len(levels) > 1 else label


def radial(figure: Any, table: pd.DataFrame) -> None:
    figure.set_size_inches(6.4, 4.4)
    figure.get_layout_engine().set(rect=(0.07, 0, 0.86, 1))  # the layout misjudges labels around a circle
    axes = figure.add_subplot(projection="polar", theta_offset=np.pi / 2, theta_direction=-1)
    angles = np.linspace(0, 2 * np.pi, len(table), endpoint=False)
    axes.bar(angles, table["mean_shap"], width=min(0.9, 5.4 / len(table)), color=BLUE, alpha=0.85, zorder=2)
    labels = [f"{wrap(name, width=22)}\n{value:.2g}" for name, value in table.to_numpy()]
    axes.set_xticks(angles, labels, size=8)
    for label, across in zip(axes.get_xticklabels(), np.sin(angles), strict=True):
        if abs(across) >= 0.1:
            label.set_ha("left" if across > 0 else "right")
    axes.set_yticklabels([])
    axes.grid(visible=True, color="#dddddd")
    axes.spines[:].set_color("#bbbbbb")


def dependence(figure: Any, table: pd.DataFrame, *, scale: str) -> None:
    parts = list(table.dropna(subset="value").groupby("predictor", sort=False))
    for axes, (name, part) in zip(panels(figure, len(parts), height=2.3, sharey=True), parts, strict=True):
        x = part["value"].to_numpy()
        if part["level"].any():
            levels = part.drop_duplicates("value")
            name_levels(axes, levels["value"].tolist(), levels["level"].tolist())
            x = x + np.random.default_rng(0).uniform(-0.25, 0.25, len(x))
        elif len(set(x)) > 20:
            axes.set_xlim(_without_far_values(x))
        axes.scatter(x, part["shap"], s=6, color=BLUE, alpha=0.45, **_DOTS)
        axes.axhline(0, **_ZERO_LINE)
        axes.set_title(wrap(name, width=30))
    figure.supylabel(wrap(f"SHAP value ({scale})", width=40))


def _without_far_values(x: Array) -> tuple[float, float]:
    """Impossible values would squeeze the rest into a line."""
    low, high = np.quantile(x, [0.02, 0.98])
    width = high - low
    return max(x.min(), low - width) - 0.03 * width, min(x.max(), high + width) + 0.03 * width


def waterfall(figure: Any, table: pd.DataFrame, *, scale: str) -> None:
    """Each patient's first row is the average prediction."""
    parts = list(table.groupby("patient", sort=False))
    all_axes = panels(figure, len(parts), height=0.7 + 0.23 * len(parts[0][1]), across=1, sharex=True)
    for axes, (title, part) in zip(all_axes, parts, strict=True):
        ends = part["shap"].cumsum().to_numpy()
        steps = part["shap"].to_numpy()[1:]
        drawn = axes.barh(
            range(len(steps)), steps, height=0.65, left=ends[:-1], color=np.where(steps > 0, RED, BLUE)
        )
        axes.bar_label(drawn, [signed(step, "+.2f") for step in steps], padding=3, size=7.5)
        axes.axvline(ends[0], zorder=0, **guide())
        name_rows(axes, part["step"].tolist()[1:])
        axes.use_sticky_edges = False
        axes.margins(x=0.1)
        axes.set_title(title)
    all_axes[-1].set_xlabel(f"Prediction ({scale}); dashed: the average")


def effects(figure: Any, table: pd.DataFrame, *, ylabel: str) -> None:
    """With single patients' curves in grey, if the table has them."""
    parts = list(table.groupby("predictor", sort=False))
    for axes, (name, part) in zip(panels(figure, len(parts), height=1.95, sharey=True), parts, strict=True):
        x = part["value"].to_numpy()
        patients = part.filter(like="ice_").to_numpy()
        if patients.size:
            axes.plot(x, patients, color=GREY, alpha=0.22, linewidth=0.5)
        else:
            axes.axhline(0, **_ZERO_LINE)
        is_category = part["level"].any()
        axes.plot(x, part["effect"], "o" if is_category else "-", color=BLUE, linewidth=2, markersize=5)
        if is_category:
            name_levels(axes, x.tolist(), part["level"].tolist())
        axes.set_title(wrap(name, width=30))
    figure.supylabel(ylabel)


def local_reasons(figure: Any, table: pd.DataFrame) -> None:
    parts = list(table.groupby("patient", sort=False))
    all_axes = panels(figure, len(parts), height=0.55 + 0.23 * len(parts[0][1]), across=1)
    for axes, (title, part) in zip(all_axes, parts, strict=True):
        colours = np.where(part["effect"] > 0, RED, BLUE)
        axes.barh(
            range(len(part)), part["effect"], height=0.65, xerr=1.96 * part["standard_error"], color=colours
        )
        axes.axvline(0, **_ZERO_LINE)
        name_rows(axes, part["reason"].tolist())
        axes.set_title(title)
    all_axes[-1].set_xlabel("Effect on the predicted risk")

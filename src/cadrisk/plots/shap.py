"""The plots that are particular to SHAP values."""

from typing import Any

import numpy as np
import pandas as pd

from cadrisk.plots.drawing import BLUE, GREY, RED, name_levels, name_rows, panels, single, wrap


def _swarm(values: np.ndarray) -> np.ndarray:
    """Vertical offsets that are wide where the values are dense."""
    cell = np.digitize(values, np.histogram_bin_edges(values, 40))
    density = np.bincount(cell)[cell]
    return np.random.default_rng(0).uniform(-0.38, 0.38, len(values)) * np.sqrt(density / density.max())


def beeswarm(figure: Any, table: pd.DataFrame, scale: str) -> None:
    """A category's colours run through its levels, and the first and last are named beside its row."""
    parts = list(table.groupby("predictor", sort=False))
    axes, labels = single(figure, 1.1 + 0.33 * len(parts)), []
    for row, (name, part) in enumerate(parts):
        known, shap = part["value"].notna().to_numpy(), part["shap"].to_numpy()
        y, style = row + _swarm(shap), {"s": 7, "linewidths": 0, "rasterized": True}
        rank = part["value"][known].rank(method="dense" if part["level"].any() else "average")
        shade = (rank - rank.min()) / max(1, rank.max() - rank.min())
        axes.scatter(shap[~known], y[~known], color="#bbbbbb", **style)
        points = axes.scatter(shap[known], y[known], c=shade, cmap="viridis", vmin=0, vmax=1, **style)
        levels = [wrap(level, 20, 1) for level in dict.fromkeys(part["level"][known]) if level]
        labels.append(wrap(name, 40, 1) + (f"\n({levels[0]} … {levels[-1]})" if len(levels) > 1 else ""))
    name_rows(axes, labels)
    axes.set_yticklabels(labels, size=8)
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    axes.set_xlabel(f"SHAP value ({scale})")
    key = figure.colorbar(points, ax=axes, aspect=40, pad=0.02, label="Value, or level (grey: missing)")
    key.set_ticks([0, 1], labels=["low,\nfirst", "high,\nlast"])
    key.outline.set_visible(False)


def radial(figure: Any, table: pd.DataFrame) -> None:
    figure.set_size_inches(6.4, 4.4)
    figure.get_layout_engine().set(rect=(0.07, 0, 0.86, 1))  # the layout misjudges labels around a circle
    axes = figure.add_subplot(projection="polar", theta_offset=np.pi / 2, theta_direction=-1)
    angles = np.linspace(0, 2 * np.pi, len(table), endpoint=False)
    axes.bar(angles, table["mean_shap"], min(0.9, 5.4 / len(table)), color=BLUE, alpha=0.85, zorder=2)
    axes.set_xticks(angles, [f"{wrap(name, 22)}\n{value:.2g}" for name, value in table.to_numpy()], size=8)
    for label, angle in zip(axes.get_xticklabels(), angles, strict=True):
        label.set_ha("center" if abs(np.sin(angle)) < 0.1 else "left" if np.sin(angle) > 0 else "right")
    axes.set_yticklabels([])
    axes.grid(True, color="#dddddd")
    axes.spines[:].set_color("#bbbbbb")


def dependence(figure: Any, table: pd.DataFrame, scale: str) -> None:
    parts = list(table.dropna(subset="value").groupby("predictor", sort=False))
    for axes, (name, part) in zip(panels(figure, len(parts), 2.3, sharey=True), parts, strict=True):
        x = part["value"].to_numpy()
        if part["level"].any():
            levels = part.drop_duplicates("value")
            name_levels(axes, levels["value"].tolist(), levels["level"].tolist())
            x = x + np.random.default_rng(0).uniform(-0.25, 0.25, len(x))
        elif len(set(x)) > 20:  # impossible values would squeeze the rest into a line
            low, high = np.quantile(x, [0.02, 0.98])
            axes.set_xlim(
                max(x.min(), 2 * low - high) - 0.03 * (high - low),
                min(x.max(), 2 * high - low) + 0.03 * (high - low),
            )
        axes.scatter(x, part["shap"], 6, BLUE, alpha=0.45, linewidths=0, rasterized=True)
        axes.axhline(0, color=GREY, linewidth=0.8, zorder=0)
        axes.set_title(wrap(name, 30))
    figure.supylabel(wrap(f"SHAP value ({scale})", 40))


def waterfall(figure: Any, table: pd.DataFrame, scale: str) -> None:
    parts = list(table.groupby("patient", sort=False))
    all_axes = panels(figure, len(parts), 0.7 + 0.23 * len(parts[0][1]), across=1, sharex=True)
    for axes, (title, part) in zip(all_axes, parts, strict=True):
        ends, steps = part["shap"].cumsum().to_numpy(), part["shap"].to_numpy()[1:]
        drawn = axes.barh(
            range(len(steps)), steps, 0.65, left=ends[:-1], color=np.where(steps > 0, RED, BLUE)
        )
        axes.bar_label(drawn, [f"{step:+.2f}".replace("-", "−") for step in steps], padding=3, size=7.5)
        axes.axvline(ends[0], color=GREY, linestyle="--", linewidth=0.8, zorder=0)
        name_rows(axes, part["step"].tolist()[1:])
        axes.use_sticky_edges = False
        axes.margins(x=0.1)
        axes.set_title(title)
    all_axes[-1].set_xlabel(f"Prediction ({scale}); dashed: the average")

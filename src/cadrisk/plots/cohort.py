"""The plots that describe a cohort."""

from typing import Any

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.plots.drawing import BLUE, heatmap, legend, line_style, name_levels, panels, single, wrap

_CHI_SQUARED_95 = 5.991  # with two degrees of freedom
_BOX_PARTS = {"lower_whisker": "whislo", "q1": "q1", "median": "med", "q3": "q3", "upper_whisker": "whishi"}


def histograms(figure: Any, table: pd.DataFrame) -> None:
    parts = list(table.groupby("predictor", sort=False))
    for axes, (name, part) in zip(panels(figure, len(parts), height=1.7), parts, strict=True):
        axes.stairs(part["rows"], [part["from"].iloc[0], *part["to"]], color=BLUE, fill=True, alpha=0.85)
        axes.set_title(wrap(name, width=30))
    figure.supylabel("Rows")


def boxes(figure: Any, table: pd.DataFrame) -> None:
    parts = list(table.groupby("predictor", sort=False))
    style = {"widths": 0.5, "showfliers": False, "patch_artist": True, "medianprops": {"color": "black"}}
    for axes, (name, part) in zip(panels(figure, len(parts), height=1.8), parts, strict=True):
        statistics = part[list(_BOX_PARTS)].rename(columns=_BOX_PARTS).to_dict("records")
        for number, box in enumerate(axes.bxp(statistics, range(len(part)), **style)["boxes"]):
            box.set(facecolor=line_style(number)["color"], alpha=0.6)
        name_levels(axes, range(len(part)), part["outcome"].tolist())
        axes.set_title(wrap(name, width=30))


def correlations(figure: Any, table: pd.DataFrame) -> None:
    side = 2.2 + 0.34 * len(table)
    axes = single(figure, height=side - 0.5, width=side + 0.4)
    heatmap(axes, table.set_index("predictor"), form="z.2f", colours="RdBu_r", vmin=-1, vmax=1)


def missing(figure: Any, table: pd.DataFrame) -> None:
    axes = single(figure, height=1 + 0.27 * len(table), width=min(7, 2.5 + 0.8 * table.shape[1]))
    heatmap(axes, table.iloc[:, 1:].set_axis(table.iloc[:, 0]), form=".0f", vmin=0, vmax=100)


def biplot(figure: Any, table: pd.DataFrame, *, shares: tuple[float, float]) -> None:
    axes = single(figure, height=4.6)
    patients = table[table["kind"] == "patient"]
    for number, (name, part) in enumerate(patients.groupby("name", sort=False)):
        points = part[["pc1", "pc2"]].to_numpy()
        colour = line_style(number)["color"]
        axes.scatter(*points.T, s=7, color=colour, alpha=0.4, linewidths=0, rasterized=True)
        axes.plot(*_ellipse(points), color=colour, label=name)

    loadings = table[table["kind"] == "loading"]
    tips = loadings[["pc1", "pc2"]].to_numpy()
    tips = tips * 2.4 * patients["pc1"].std() / np.abs(tips).max()
    # Arrows are numbered, because the names of correlated predictors would lie on top of each other.
    for number, (name, tip) in enumerate(zip(loadings["name"], tips, strict=True), 1):
        axes.annotate("", tip, (0, 0), arrowprops={"arrowstyle": "->", "linewidth": 0.8})
        just_beyond = tip * (1 + 0.2 / max(np.hypot(*tip), 0.1))
        axes.text(*just_beyond, str(number), ha="center", va="center", weight="bold")
        axes.plot(*tip * 1.15, linestyle="none", label=f"{number}  {name}")
    axes.set(xlabel=f"Component 1 ({shares[0]:.0%} of variance)", ylabel=f"Component 2 ({shares[1]:.0%})")
    legend(axes)


def _ellipse(points: Array) -> Array:
    """The outline that holds 95% of a normal cloud."""
    covariance = np.cov(points.T) if len(points) > 2 else np.zeros((2, 2))
    variances, directions = np.linalg.eigh(covariance)
    angles = np.linspace(0, 2 * np.pi, 100)
    half_axes = directions * np.sqrt(_CHI_SQUARED_95 * variances.clip(0))
    return half_axes @ [np.cos(angles), np.sin(angles)] + points.mean(axis=0)[:, None]

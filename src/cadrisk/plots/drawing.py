"""The few kinds of plot that the analyses are drawn with, in one colour-blind-safe style."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

# Okabe and Ito's palette.
BLUE, RED, GREEN, PINK, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
GREY = "#767676"
PALETTE = (BLUE, RED, GREEN, PINK, ORANGE, SKY, "#000000")
WIDTH = 7.0  # inches: a journal's double column


def line_style(at: int) -> dict[str, Any]:
    return {"color": PALETTE[at % len(PALETTE)], "linestyle": ("-", "--", ":")[at // len(PALETTE) % 3]}


def wrap(text: object, width: int = 34, lines: int = 2) -> str:
    return textwrap.fill(str(text), width, max_lines=lines, placeholder="…")


def single(figure: Any, height: float = 3.8, width: float = WIDTH) -> Any:
    figure.set_size_inches(width, height)
    return figure.subplots()


def panels(figure: Any, count: int, height: float = 2.1, across: int = 3, **shared: Any) -> list[Any]:
    across = min(count, across) if count != 4 or across > 3 else 2
    down = math.ceil(count / across)
    figure.set_size_inches(WIDTH if count > 1 else 4.6, height * down + 0.3)
    axes = list(figure.subplots(down, across, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def legend(axes: Any, beside: bool = True) -> None:
    """Labels are passed by hand, because matplotlib would hide a name that starts with an underscore."""
    artists = [*axes.lines, *axes.patches, *axes.collections, *axes.containers]
    named = [
        a for a in artists if not str(a.get_label() or "_child").startswith(("_child", "_no", "_container"))
    ]
    labels = [wrap(artist.get_label(), 38) for artist in named]
    if beside:
        axes.figure.legend(named, labels, loc="outside right upper")
    else:
        axes.legend(named, labels)


def name_rows(axes: Any, labels: Sequence[object]) -> None:
    axes.set_yticks(range(len(labels)), [wrap(label, 52, 1) for label in labels])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def bars(
    figure: Any, table: pd.DataFrame, names: str, values: str, xlabel: str, hue: str | None = None
) -> None:
    """Horizontal bars, with intervals if the table has them, side by side for each `hue`."""
    order = list(dict.fromkeys(table[names]))
    parts = list(table.groupby(hue, sort=False)) if hue else [(None, table)]
    axes = single(figure, 0.9 + len(order) * (0.14 + 0.1 * len(parts)), 6.2)
    for at, (label, part) in enumerate(parts):
        y = np.array([order.index(name) for name in part[names]]) + 0.8 * ((at + 0.5) / len(parts) - 0.5)
        axes.barh(y, part[values], 0.72 / len(parts), color=line_style(at)["color"], label=label)
        if f"{values}_low" in part:
            axes.hlines(y, part[f"{values}_low"], part[f"{values}_high"], color="black", linewidth=0.9)
    name_rows(axes, order)
    axes.set_xlabel(xlabel)
    if hue:
        legend(axes, beside=False)


def forest(
    figure: Any,
    table: pd.DataFrame,
    names: str,
    measures: Mapping[str, tuple[str, float | None]],
    log: bool = False,
) -> None:
    """Estimates with intervals. `measures` gives each column's axis label and its reference line."""
    rows = np.arange(len(table))
    # A row with a note is a small group or a summary, and is drawn hollow.
    noted = table["note"].astype(bool).to_numpy() if "note" in table else np.zeros(len(table), bool)
    all_axes = panels(figure, len(measures), 0.6 + 0.24 * len(table), across=4, sharey=True)
    figure.set_figwidth(WIDTH if len(measures) > 1 else 6)
    for axes, (column, (label, reference)) in zip(all_axes, measures.items(), strict=True):
        axes.hlines(rows, table[f"{column}_low"], table[f"{column}_high"], color=BLUE, linewidth=1.2)
        axes.scatter(table[column], rows, 22, np.where(noted, "white", BLUE), edgecolors=BLUE, zorder=3)
        if reference is not None:
            axes.axvline(reference, color=GREY, linestyle="--", linewidth=0.8)
        if log:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.tick_params(which="minor", labelbottom=False)
        axes.set_xlabel(label)
        axes.tick_params(axis="y", length=0)
    name_rows(all_axes[0], table[names].tolist())


def heatmap(axes: Any, table: pd.DataFrame, form: str, colours: str = "Blues", **limits: float) -> Any:
    """The table's index names the rows."""
    values = table.to_numpy(float)
    image = axes.imshow(values, cmap=colours, aspect="auto", **limits)
    for (row, column), value in np.ndenumerate(values):
        if not np.isnan(value):
            dark = sum(image.cmap(image.norm(value))[:3]) < 1.4
            size = 7 if values.size > 30 else 10
            axes.text(
                column,
                row,
                f"{value:{form}}",
                ha="center",
                va="center",
                size=size,
                color="w" if dark else "k",
            )
    slanted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if values.shape[1] > 5 else {}
    axes.set_xticks(range(values.shape[1]), [wrap(name, 30 if slanted else 14) for name in table], **slanted)
    axes.set_yticks(range(len(values)), [wrap(name, 32) for name in table.index])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return image


def name_levels(axes: Any, positions: Sequence[float], names: Sequence[str]) -> None:
    crowded = sum(map(len, names)) > 20
    slanted = {"rotation": 25, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    step = math.ceil(len(names) / 10)
    axes.set_xticks(
        list(positions)[::step], [wrap(name, 18, 1) for name in names][::step], size=7.5, **slanted
    )
    axes.set_xlim(min(positions) - 0.5, max(positions) + 0.5)

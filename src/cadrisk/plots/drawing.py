"""The few kinds of plot that the analyses are drawn with, in one colour-blind-safe style."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

# Okabe and Ito's palette.
BLUE = "#0072B2"
RED = "#D55E00"
GREY = "#767676"
PALETTE = (BLUE, RED, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
WIDTH = 7.0  # inches: a journal's double column
_DASHES = ("-", "--", ":")


def line_style(number: int) -> dict[str, Any]:
    """The colours in turn, and then again with other dashes."""
    lap, colour = divmod(number, len(PALETTE))
    return {"color": PALETTE[colour], "linestyle": _DASHES[lap % len(_DASHES)]}


def guide() -> dict[str, Any]:
    """The style of a line of reference."""
    return {"color": GREY, "linestyle": "--", "linewidth": 0.8}


def wrap(text: object, *, width: int = 34, lines: int = 2) -> str:
    return textwrap.fill(str(text), width, max_lines=lines, placeholder="…")


def single(figure: Any, *, height: float = 3.8, width: float = WIDTH) -> Any:
    figure.set_size_inches(width, height)
    return figure.subplots()


def panels(figure: Any, count: int, *, height: float = 2.1, across: int = 3, **shared: Any) -> list[Any]:
    """`height` is that of one row of panels."""
    across = min(count, across)
    if (count, across) == (4, 3):
        across = 2  # a square, and not three with one below
    down = math.ceil(count / across)
    figure.set_size_inches(WIDTH if count > 1 else 4.6, height * down + 0.3)
    axes = list(figure.subplots(down, across, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def legend(axes: Any, *, beside: bool = True) -> None:
    """Labels are passed by hand, because matplotlib would hide a name that starts with an underscore."""
    artists = [*axes.lines, *axes.patches, *axes.collections, *axes.containers]
    named = [artist for artist in artists if _has_label(artist)]
    labels = [wrap(artist.get_label(), width=38) for artist in named]
    if beside:
        axes.figure.legend(named, labels, loc="outside right upper")
    else:
        axes.legend(named, labels)


def _has_label(artist: Any) -> bool:
    label = artist.get_label()
    return bool(label) and not str(label).startswith(("_child", "_no", "_container"))


def name_rows(axes: Any, labels: Sequence[object]) -> None:
    axes.set_yticks(range(len(labels)), [wrap(label, width=52, lines=1) for label in labels])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def name_levels(axes: Any, positions: Sequence[float], names: Sequence[str]) -> None:
    crowded = sum(map(len, names)) > 20
    every = math.ceil(len(names) / 10)
    labels = [wrap(name, width=18, lines=1) for name in names]
    axes.set_xticks(list(positions)[::every], labels[::every], size=7.5, **_slant(25 if crowded else 0))
    axes.set_xlim(min(positions) - 0.5, max(positions) + 0.5)


def _slant(degrees: int) -> dict[str, Any]:
    return {"rotation": degrees, "ha": "right", "rotation_mode": "anchor"} if degrees else {}


def bars(
    figure: Any, table: pd.DataFrame, *, names: str, values: str, xlabel: str, hue: str | None = None
) -> None:
    """Horizontal bars, with intervals if the table has them, side by side for each `hue`."""
    order = list(dict.fromkeys(table[names]))
    parts = list(table.groupby(hue, sort=False)) if hue else [(None, table)]
    axes = single(figure, height=0.9 + len(order) * (0.14 + 0.1 * len(parts)), width=6.2)
    for number, (label, part) in enumerate(parts):
        shift = 0.8 * ((number + 0.5) / len(parts) - 0.5)
        y = np.array([order.index(name) for name in part[names]]) + shift
        axes.barh(y, part[values], height=0.72 / len(parts), color=line_style(number)["color"], label=label)
        if f"{values}_low" in part:
            axes.hlines(y, part[f"{values}_low"], part[f"{values}_high"], color="black", linewidth=0.9)
    name_rows(axes, order)
    axes.set_xlabel(xlabel)
    if hue:
        legend(axes, beside=False)


def forest(
    figure: Any,
    table: pd.DataFrame,
    *,
    names: str,
    measures: Mapping[str, tuple[str, float | None]],
) -> None:
    """Estimates with intervals. `measures` gives each column's axis label and its reference line."""
    rows = np.arange(len(table))
    # A row with a note is a small group or a summary, and is drawn hollow.
    noted = table["note"].astype(bool).to_numpy() if "note" in table else np.zeros(len(table), bool)
    all_axes = panels(figure, len(measures), height=0.6 + 0.24 * len(table), across=4, sharey=True)
    figure.set_figwidth(WIDTH if len(measures) > 1 else 6)
    for axes, (column, (label, reference)) in zip(all_axes, measures.items(), strict=True):
        axes.hlines(rows, table[f"{column}_low"], table[f"{column}_high"], color=BLUE, linewidth=1.2)
        axes.scatter(table[column], rows, s=22, c=np.where(noted, "white", BLUE), edgecolors=BLUE, zorder=3)
        if reference is not None:
            axes.axvline(reference, **guide())
        axes.set_xlabel(label)
        axes.tick_params(axis="y", length=0)
    name_rows(all_axes[0], table[names].tolist())


def ratio_forest(figure: Any, table: pd.DataFrame, *, names: str, measures: Mapping[str, str]) -> None:
    """Ratios on one logarithmic scale. An interval that would flatten the others ends in an arrow."""
    forest(figure, table, names=names, measures={column: (label, 1.0) for column, label in measures.items()})
    estimates = table[list(measures)].to_numpy(float)
    ends = table[[f"{column}_{end}" for column in measures for end in ("low", "high")]].to_numpy(float)
    low = max(np.nanmin([*ends.flat, 1]) / 1.1, np.nanmin([*estimates.flat, 1]) / 3)
    high = min(np.nanmax([*ends.flat, 1]) * 1.1, np.nanmax([*estimates.flat, 1]) * 3)
    ticks = _round_ratios(low, high)
    for axes, column in zip(figure.axes, measures, strict=True):
        axes.set(xscale="log", xlim=(low, high))
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.minorticks_off()
        for edge, marker, beyond in [
            (low, "<", table[f"{column}_low"] < low),
            (high, ">", table[f"{column}_high"] > high),
        ]:
            rows = np.flatnonzero(beyond)
            axes.scatter(np.full(len(rows), edge), rows, s=14, color=BLUE, marker=marker, clip_on=False)


def _round_ratios(low: float, high: float) -> list[float]:
    """The finest of some scales that has room for its labels."""
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    for steps in ([1, 1.25, 1.5, 2, 3, 5, 8], [1, 2, 5], [1, 3], [1]):
        ticks = [tick for tick in np.outer(powers, steps).flat if low <= tick <= high]
        if len(ticks) <= 6:
            break
    return ticks


def heatmap(axes: Any, table: pd.DataFrame, *, form: str, colours: str = "Blues", **limits: float) -> None:
    """The table's index names the rows."""
    values = table.to_numpy(float)
    image = axes.imshow(values, cmap=colours, aspect="auto", **limits)
    style = {"ha": "center", "va": "center", "size": 7 if values.size > 30 else 10}
    for (row, column), value in np.ndenumerate(values):
        if not np.isnan(value):
            is_dark = sum(image.cmap(image.norm(value))[:3]) < 1.4
            axes.text(column, row, f"{value:{form}}", color="white" if is_dark else "black", **style)
    crowded = values.shape[1] > 5
    headings = [wrap(name, width=30 if crowded else 14) for name in table]
    axes.set_xticks(range(values.shape[1]), headings, **_slant(40 if crowded else 0))
    axes.set_yticks(range(len(values)), [wrap(name, width=32) for name in table.index])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)

"""The combined report of several runs."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cadrisk
from cadrisk.analyses.common.section import Exhibit, Section, intervals
from cadrisk.errors import counted
from cadrisk.evaluation.study import told_apart
from cadrisk.plots.drawing import PALETTE, legend, line_style, name_levels, single
from cadrisk.report.build import today
from cadrisk.report.corrections import corrections
from cadrisk.report.figures import Figures
from cadrisk.report.html import write_report
from cadrisk.report.paired_runs import pair_runs, paired_runs
from cadrisk.report.report import Report
from cadrisk.stats.metrics import find_metric
from cadrisk.store.runs import Run
from cadrisk.store.tables import write_csv
from cadrisk.words import in_words

_IN_TABLE = (
    "roc_auc",
    "brier",
    "calibration_slope",
    "accuracy",
    "quadratic_kappa",
    "ranked_probability_score",
)
_MOST_KEYS_IN_A_NAME = 3


def write_comparison(runs: list[Run], folder: Path, failures: Sequence[str]) -> list[str]:
    """Returns the figures that could not be drawn. `failures` are those of jobs, for the summary."""
    axis, names = _names(runs)
    metrics = pd.concat(run.metrics.assign(run=name) for name, run in zip(names, runs, strict=True))
    metrics = metrics[["run", "model", "metric", "estimate", "low", "high"]]
    write_csv(folder / "metrics.csv", metrics)
    labels = {model: label for run in runs for model, label in run.manifest["labels"].items()}
    labels = told_apart(labels)
    metrics = metrics.assign(model=metrics["model"].map(labels))

    pairings, references = pair_runs(dict(zip(names, runs, strict=True)))
    changed = corrections(pairings)
    paired = paired_runs(pairings, references)
    sections = {
        "runs": _main_results(metrics, axis),
        "changed": changed,
        "paired": paired,
        "metrics": _each_metric(metrics, names, axis),
    }
    figures = Figures()
    figures.start(sections["metrics"])
    undrawn = figures.failures()
    summary = {
        "What was compared": [f"{counted(len(runs), 'run')} ({axis}: {in_words(names)})."],
        "What differs": [*changed.summary, *paired.summary],
        "What to worry about": [
            *failures,
            *undrawn,
            "The best of several runs looks better than it is: choosing is a fit too.",
        ],
    }
    shown = {key: section for key, section in sections.items() if section.exhibits}
    report = Report("Comparison of runs", today(), summary, shown, f"cadrisk {cadrisk.__version__}")
    write_report(folder, report, figures.drawings)
    return undrawn


def _names(runs: list[Run]) -> tuple[str, list[str]]:
    """What tells the runs apart, and each run's name: the overrides that differ, or else their folders."""
    typed = [_overrides(run) for run in runs]
    every_key = dict.fromkeys(key for overrides in typed for key in overrides)
    keys = [key for key in every_key if len({overrides.get(key) for overrides in typed}) > 1]
    names = [", ".join(overrides.get(key, "default") for key in keys) for overrides in typed]
    if 0 < len(keys) <= _MOST_KEYS_IN_A_NAME and len(set(names)) == len(names):
        return ", ".join(keys), names
    folders = [run.folder.resolve().name for run in runs]
    times = Counter(folders)
    return "folder", [
        name if times[name] == 1 else f"{name} ({number})" for number, name in enumerate(folders, 1)
    ]


def _overrides(run: Run) -> dict[str, str]:
    """Those that can change a result."""
    parts = [override.lstrip("+").partition("=") for override in run.manifest.get("overrides", [])]
    return {key: value for key, _, value in parts if not key.startswith(("hydra", "engine"))}


def _main_results(metrics: pd.DataFrame, axis: str) -> Section:
    main = metrics[metrics["metric"].isin(_IN_TABLE)]
    table = pd.DataFrame(
        {axis: run, "model": model} | intervals(rows["metric"], rows[["estimate", "low", "high"]].to_numpy())
        for (run, model), rows in main.groupby(["run", "model"], sort=False)
    )
    return Section("Runs", [], [Exhibit("runs", "Each run's main results, with 95% intervals.", table)])


def _each_metric(metrics: pd.DataFrame, names: list[str], axis: str) -> Section:
    draw = partial(_draw, names=names, axis=axis)
    exhibits = [
        Exhibit(f"by_run_{metric}", f"{find_metric(metric).label}, with 95% intervals.", rows, draw)
        for metric, rows in metrics.groupby("metric", sort=False)
    ]
    return Section("Each metric", [], exhibits)


def _draw(figure: Any, table: pd.DataFrame, *, names: list[str], axis: str) -> None:
    axes = single(figure, height=3)
    models = list(table.groupby("model", sort=False))
    are_numbers = pd.to_numeric(pd.Series(names), errors="coerce").notna().all()
    for number, (model, part) in enumerate(models):
        shift = 0.4 * ((number + 0.5) / len(models) - 0.5)
        x = np.array([names.index(name) for name in part["run"]]) + shift
        style = line_style(number)
        if not are_numbers:
            style["linestyle"] = "none"
        marker = "os^"[number // len(PALETTE) % 3]
        axes.plot(x, part["estimate"], marker=marker, markersize=4, label=model, **style)
        axes.vlines(x, part["low"], part["high"], color=style["color"], linewidth=0.8, alpha=0.6)
    name_levels(axes, range(len(names)), names)
    axes.set(xlabel=axis, ylabel=find_metric(table["metric"].iloc[0]).label)
    legend(axes)

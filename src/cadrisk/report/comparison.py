"""The combined report of several runs."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cadrisk
from cadrisk.analyses.common.pairs import METHODS, UNDECIDED, paired_differences, with_verdicts
from cadrisk.analyses.common.section import Exhibit, Section, in_words, intervals
from cadrisk.arrays import to_risks
from cadrisk.errors import counted
from cadrisk.plots.drawing import legend, line_style, name_levels, single
from cadrisk.report.page import Page
from cadrisk.stats.bootstrap import Bootstrap
from cadrisk.stats.metrics import find_metric
from cadrisk.stats.sample import Predicted
from cadrisk.store.runs import Run
from cadrisk.store.tables import write_csv

_IN_TABLE = (
    "roc_auc",
    "brier",
    "calibration_slope",
    "accuracy",
    "quadratic_kappa",
    "ranked_probability_score",
)


def write_comparison(runs: list[Run], folder: Path, failures: Sequence[str]) -> list[str]:
    """Returns the figures that could not be drawn."""
    axis, names = _names(runs)
    metrics = pd.concat(run.metrics.assign(run=name) for name, run in zip(names, runs, strict=True))
    metrics = metrics[["run", "model", "metric", "estimate", "low", "high"]]
    write_csv(folder / "metrics.csv", metrics)
    labels = {model: label for run in runs for model, label in run.manifest["labels"].items()}
    metrics = metrics.assign(model=metrics["model"].map(labels))

    page, rows = Page(folder), list[dict[str, Any]]()
    for (name, model), own in metrics[metrics["metric"].isin(_IN_TABLE)].groupby(
        ["run", "model"], sort=False
    ):
        values = intervals(own["metric"], own[["estimate", "low", "high"]].to_numpy())
        rows.append({axis: name, "model": model} | values)
    page.add(
        "runs",
        Section(
            "Runs", [], [Exhibit("runs", "Each run's main results, with 95% intervals.", pd.DataFrame(rows))]
        ),
    )
    paired, sentences = _paired(dict(zip(names, runs, strict=True)))
    if paired:
        page.add("paired", paired)
    figures = [
        Exhibit(
            f"by_run_{metric}",
            f"{find_metric(metric).label}, with 95% intervals.",
            own,
            partial(_draw, names=names, axis=axis),
        )
        for metric, own in metrics.groupby("metric", sort=False)
    ]
    page.add("metrics", Section("Each metric", [], figures))
    undrawn = page.finish_figures()
    summary = {
        "What was compared": [f"{counted(len(runs), 'run')} ({axis}: {in_words(names)})."],
        "What differs": sentences,
        "What to worry about": [
            *failures,
            *undrawn,
            "The best of several runs looks better than it is: choosing is a fit too.",
        ],
    }
    page.write("Comparison of runs", f"{date.today():%d %B %Y}", summary, f"cadrisk {cadrisk.__version__}")
    return undrawn


def _names(runs: list[Run]) -> tuple[str, list[str]]:
    """The overrides that differ between the runs, or else their folders."""
    typed = [
        dict(o.lstrip("+").partition("=")[::2] for o in run.manifest.get("overrides", [])) for run in runs
    ]
    keys = [
        key
        for key in dict.fromkeys(key for own in typed for key in own)
        if not key.startswith(("hydra", "engine"))
    ]
    keys = [key for key in keys if len({own.get(key) for own in typed}) > 1]
    names = [", ".join(own.get(key, "default") for key in keys) for own in typed]
    if keys and len(set(names)) == len(names) and len(keys) <= 3:
        return ", ".join(keys), names
    times = Counter(names := [run.folder.resolve().name for run in runs])
    return "folder", [name if times[name] == 1 else f"{name} ({at})" for at, name in enumerate(names, 1)]


def _predictions(run: Run) -> dict[str, list[Predicted]]:
    models: dict[str, list[Predicted]] = {}
    for (model, _), own in run.predictions.groupby(["model", "repeat"], sort=False):
        grades = own.filter(like="p_grade_").to_numpy()
        risks, call = (
            (to_risks(grades), grades.argmax(axis=1))
            if grades.size
            else (own[["risk"]].to_numpy(), own["fold"] * 0)
        )
        models.setdefault(model, []).append(
            Predicted(own["row"].to_numpy(), own["fold"].to_numpy(), risks, np.asarray(call))
        )
    return models


def _design(run: Run) -> pd.DataFrame:
    predictions = run.predictions
    return predictions.loc[
        predictions["model"] == predictions["model"].iloc[0], ["row", "repeat", "fold", "outcome"]
    ]


def _paired(runs: dict[str, Run]) -> tuple[Section | None, list[str]]:
    """Each run against the first one that shares its patients and folds."""
    designs, predictions = (
        {n: _design(r) for n, r in runs.items()},
        {n: _predictions(r) for n, r in runs.items()},
    )
    references: list[str] = []
    tables, methods = [], set()
    for name, run in runs.items():
        data = run.manifest["data"]
        alike = [
            other
            for other in references
            if any(runs[other].manifest["data"][k] == data[k] for k in ("digest", "cells"))
        ]
        reference = next((other for other in alike if designs[other].equals(designs[name])), None)
        if reference is None:
            references.append(name)
            continue
        theirs, pairs = predictions[reference], []
        for model, own in predictions[name].items():
            other = model if model in theirs else next(iter(theirs))
            titles = [
                f"{runs[n].manifest['labels'][m]} ({n})" for n, m in [(name, model), (reference, other)]
            ]
            pairs.append((titles[0], own, titles[1], theirs[other]))
        patients, config = run.read("patients.csv"), run.manifest["config"]
        y, patient = np.zeros((2, patients["row"].max() + 1), int)
        y[designs[name]["row"]], patient[patients["row"]] = designs[name]["outcome"], patients["patient"]
        bootstrap = Bootstrap(
            y, patient, designs[name]["row"].to_numpy(), config["bootstrap"], config["seed"]
        )
        k_fold = run.manifest["kind"] == "run" and config["validation"]["scheme"] == "nested"
        tables.append(paired_differences(pairs, y, bootstrap, k_fold))
        methods.add(METHODS[k_fold])

    sentences = [
        f"Not paired with each other, as their patients or folds differ: {in_words(references)}."
    ] * (len(references) > 1)
    if not tables:
        return None, sentences
    table = with_verdicts(pd.concat(tables, ignore_index=True))
    clear = int((table["verdict"] != UNDECIDED).sum())
    sentences.insert(
        0,
        f"{clear} of {len(table)} paired differences are clear."
        if clear
        else "These data cannot tell the paired runs apart.",
    )
    text = [f"Differences are tested by {in_words(sorted(methods))}, with Holm's correction over the pairs."]
    exhibit = Exhibit(
        "paired_differences", "Each run minus the first one with the same patients and folds.", table
    )
    return Section("Paired differences", text, [exhibit]), sentences


def _draw(figure: Any, table: pd.DataFrame, names: list[str], axis: str) -> None:
    axes, models = single(figure, 3), list(table.groupby("model", sort=False))
    ordered = pd.to_numeric(pd.Series(names), errors="coerce").notna().all()
    for at, (model, part) in enumerate(models):
        x = np.array([names.index(name) for name in part["run"]]) + 0.4 * ((at + 0.5) / len(models) - 0.5)
        style = line_style(at) | ({} if ordered else {"linestyle": "none"})
        axes.plot(x, part["estimate"], marker="os^"[at // 7 % 3], markersize=4, label=model, **style)
        axes.vlines(x, part["low"], part["high"], color=style["color"], linewidth=0.8, alpha=0.6)
    name_levels(axes, range(len(names)), names)
    axes.set(xlabel=axis, ylabel=find_metric(table["metric"].iloc[0]).label)
    legend(axes)

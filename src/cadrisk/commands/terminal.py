"""What the command line shows: progress while it works, and a table when it is done."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from cadrisk.engine.queue import Progress as Callback
    from cadrisk.store.runs import Run

log = logging.getLogger("cadrisk")

_SHOWN = {
    "roc_auc": "ROC-AUC",
    "quadratic_kappa": "Kappa",
    "accuracy": "Accuracy",
    "f1": "F1",
    "brier": "Brier",
}
_SHOWN |= {"ranked_probability_score": "RPS"}


@contextmanager
def progress() -> Iterator["Callback"]:
    """A bar with the time left, or a line every ten seconds when there is no terminal."""
    console, start = Console(stderr=True), time.monotonic()
    if not console.is_terminal:
        spoke = start

        def line(done: float, total: float) -> None:
            nonlocal spoke
            if (now := time.monotonic()) - spoke > 10 and done < total:
                spoke = now
                log.info("Fitting: %.0f%% of the queue, %.0f s so far", 100 * done / total, now - start)

        yield line
        return
    columns = (
        "{task.description}",
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
    )
    with Progress(*columns, "left", console=console, transient=True) as bar:
        task = bar.add_task("Preparing", total=None)

        def move(done: float, total: float) -> None:
            fitting = done < total * 0.9999
            bar.update(
                task, description="Fitting" if fitting else "Analysing", completed=done, total=total * 1.01
            )

        yield move


def show(run: "Run") -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    if (run.folder / "metrics.csv").exists():
        metrics = run.metrics
        shown = [metric for metric in _SHOWN if metric in set(metrics["metric"])]
        keys = [key for key in ("run", "model") if key in metrics]
        table = Table(
            *map(str.capitalize, keys), *(_SHOWN[metric] for metric in shown), box=None, header_style="bold"
        )
        for names, own in metrics.groupby(keys, sort=False):
            found = {
                metric: values for metric, *values in own[["metric", "estimate", "low", "high"]].to_numpy()
            }
            # The first metric has its interval; more would not fit in 80 columns.
            cells = [f"{found[metric][0]:.3f}" if metric in found else "" for metric in shown]
            cells[0] += " ({1:.3f}-{2:.3f})".format(*found[shown[0]]) if shown[0] in found else ""
            table.add_row(*(Text(str(name)) for name in names), *cells)
        console.print(table)
    for failure in run.failures:
        log.error(failure)
    console.print(f"Report: {run.report}", soft_wrap=True)

"""What the command line shows: progress while it works, and a table when it is done."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd

    from cadrisk.engine.queue import Progress as Callback
    from cadrisk.store.runs import Run

log = logging.getLogger("cadrisk")

_SHOWN = {
    "roc_auc": "ROC-AUC",
    "quadratic_kappa": "Kappa",
    "accuracy": "Accuracy",
    "f1": "F1",
    "brier": "Brier",
    "ranked_probability_score": "RPS",
}
_SECONDS_BETWEEN_LINES = 10
# The costs of the fits add up to their total only to within rounding.
_ALL_FITTED = 0.9999
# A full bar would stop its clock while the analyses still run.
_ROOM_FOR_ANALYSES = 1.01
# Any sooner, the pace of the fits would mostly be that of the workers' start.
_SECONDS_TO_FIND_PACE = 8
_LONG_WAIT = 30  # seconds


class Forecast:
    """Says how long a long queue of fits will take, at the pace of its first ones."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._total: float | None = None
        # The queue's first time and the work done by then, until its forecast is made.
        self._start: tuple[float, float] | None = None

    def __call__(self, done: float, total: float) -> None:
        if total != self._total:
            self._total = total
            self._start = (self._clock(), done)
        if not self._start:
            return
        started, done_before = self._start
        elapsed = self._clock() - started
        if elapsed < _SECONDS_TO_FIND_PACE or done <= done_before:
            return
        left = elapsed * (total - done) / (done - done_before)
        if left >= _LONG_WAIT:
            log.info(
                "These fits will probably take another %s. The analyses come after them.", _roughly(left)
            )
            self._start = None


def _roughly(seconds: float) -> str:
    if seconds < 90:
        return f"{round(seconds, -1):.0f} seconds"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} minutes"
    return f"{seconds / 3600:.0f} hours"


@contextmanager
def progress() -> Iterator["Callback"]:
    """A forecast before a long wait, and how far the fits have come."""
    forecast = Forecast()
    with _display() as show_progress:

        def tell(done: float, total: float) -> None:
            forecast(done, total)
            show_progress(done, total)

        yield tell


@contextmanager
def _display() -> Iterator["Callback"]:
    """A bar with the time left, or a line now and then when there is no terminal."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _progress_lines()
        return
    columns = (BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), TimeRemainingColumn())
    with Progress("{task.description}", *columns, "left", console=console, transient=True) as bar:
        task = bar.add_task("Preparing", total=None)

        def move(done: float, total: float) -> None:
            stage = "Fitting" if done < total * _ALL_FITTED else "Analysing"
            bar.update(task, description=stage, completed=done, total=total * _ROOM_FOR_ANALYSES)

        yield move


def _progress_lines() -> "Callback":
    start = time.monotonic()
    last_line = start

    def line(done: float, total: float) -> None:
        nonlocal last_line
        now = time.monotonic()
        if now - last_line > _SECONDS_BETWEEN_LINES and done < total:
            last_line = now
            log.info("Fitting: %.0f%% of the queue, %.0f s so far", 100 * done / total, now - start)

    return line


def show(run: "Run") -> None:
    """Print the main metrics of `run`, what failed, and where its report is."""
    console = Console(highlight=False, markup=False, emoji=False)
    if (run.folder / "metrics.csv").exists():
        console.print(_metrics_table(run.metrics))
    for failure in run.failures:
        log.error(failure)
    console.print(f"Report: {run.report}", soft_wrap=True)


def _metrics_table(metrics: "pd.DataFrame") -> Table:
    shown = [metric for metric in _SHOWN if metric in set(metrics["metric"])]
    keys = [key for key in ("run", "model") if key in metrics]
    headings = [*map(str.capitalize, keys), *(_SHOWN[metric] for metric in shown)]
    table = Table(*headings, box=None, header_style="bold")
    for names, rows in metrics.groupby(keys, sort=False):
        cells = dict.fromkeys(shown, "")
        for row in rows[rows["metric"].isin(shown)].itertuples():
            cells[row.metric] = f"{row.estimate:.3f}"
            if row.metric == shown[0]:  # more intervals would not fit in 80 columns
                cells[row.metric] += f" ({row.low:.3f}-{row.high:.3f})"
        table.add_row(*(Text(str(name)) for name in names), *cells.values())
    return table

"""Scoring new patients with a saved model."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cadrisk.arrays import Array, grade_columns
from cadrisk.config.dataset import DatasetConfig
from cadrisk.errors import UserError, counted
from cadrisk.reading.dataset import open_file
from cadrisk.reading.table import Table, from_frame
from cadrisk.store.models import SavedModel, open_model
from cadrisk.store.runs import Run
from cadrisk.store.scores import check_output, write_scores

if TYPE_CHECKING:
    from imblearn.pipeline import Pipeline

log = logging.getLogger("cadrisk")

REASONS = 3
_FLAGS = {
    "unseen_level": "unseen level, read as missing",
    "not_a_number": "not a number, read as missing",
    "implausible_value": "outside the plausible range, read as missing",
    "limit_value": "a limit, read as that limit",
    "far_outside": "far outside the training range",
}


def load_model(run: str | Path | Run, model: str | None = None) -> "Pipeline":
    """A run's saved model, verified: an imblearn pipeline that takes a DataFrame of raw columns."""
    return open_model(Run.open(run), model).pipeline


def predict(
    run: str | Path | Run, data: pd.DataFrame, model: str | None = None, explain: bool = False
) -> pd.DataFrame:
    """A copy of `data` with `risk`, `call` and `flags` added, and with `explain` the main reasons."""
    added = score(open_model(Run.open(run), model), from_frame(data), explain)
    return data.rename(columns=_out_of_the_way(list(data.columns), added)).assign(**added)


def predict_file(
    run: Path, path: Path, output: Path, model: str | None, explain: bool, overrides: Sequence[str]
) -> None:
    source = Run.open(run)
    check_output(output, scored=path, run=source)
    saved = open_model(source, model)
    settings = DatasetConfig()
    if overrides:
        from cadrisk.config.compose import dataset_settings

        settings = dataset_settings(overrides)
    table = open_file(path, [column.name for column in saved.columns], settings)
    added = score(saved, table, explain)
    renamed = _out_of_the_way(list(table.cells), added)
    write_scores(output, {renamed.get(name, name): cells for name, cells in table.cells.items()} | added)
    for finding in table.findings[1:]:
        log.info(finding.message)
    if flagged := int((added["flags"] != "").sum()):
        log.warning("Check the column 'flags': it is set in %s.", counted(flagged, "row"))
    log.info("Wrote %s from %s to %s", counted(len(table), "risk"), saved.label, output)


def _out_of_the_way(names: list[str], added: dict[str, Array]) -> dict[str, str]:
    """New names for the user's columns that are called like ours."""
    renamed = {}
    for name in added.keys() & names:
        renamed[name] = f"{name}_input"
        while renamed[name] in names:
            renamed[name] += "_input"
    return renamed


def score(saved: SavedModel, table: Table, explain: bool) -> dict[str, Array]:
    if not len(table):
        raise UserError(f"{table.source} has no rows.")
    X, flags = np.empty((len(table), len(saved.columns)), order="F"), np.full(len(table), "", object)

    def flag(rows: Array, text: str) -> None:
        flags[rows] = [f"{before}; {text}" if before else text for before in flags[rows]]

    for at, column in enumerate(saved.columns):
        X[:, at], trouble = column.encode(table, table.require(column.name, "a predictor of the model"))
        for code in _FLAGS:
            flag(trouble.get(code, np.zeros(len(X), bool)), f"{column.name}: {_FLAGS[code]}")
    risks, blank = saved.model.risks(X), np.isnan(X).sum(axis=1) == X.shape[1]
    call = saved.model.decision_.call(risks)
    if blank.any():
        risks[blank], call = np.nan, np.where(blank, np.nan, call.astype(object))
        flag(blank, "no predictor has a value, so there is no risk")
    added = {"risk": risks[:, 0], **grade_columns(risks), "call": call, "flags": flags}
    return added | (_reasons(saved, X, blank) if explain else {})


def _reasons(saved: SavedModel, X: Array, blank: Array) -> dict[str, Array]:
    from cadrisk.explain.shapley import SCALES, explain

    terms = explain(saved.model, X, saved.synthetic, seed=0)

    def reason(row: int, at: int) -> str:
        value, described = terms.values[row, at], saved.columns[at].describe(X[row, at])
        way = "raises" if value > 0 else "lowers"
        return (
            f"{described} ({way} {SCALES[terms.scale]} by {abs(value):.2g})"
            if value and not blank[row]
            else ""
        )

    order = np.argsort(-np.abs(terms.values), axis=1, kind="stable")[:, :REASONS]
    return {
        f"reason_{n}": np.array([reason(*pair) for pair in enumerate(own)], object)
        for n, own in enumerate(order.T, 1)
    }

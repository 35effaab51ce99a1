"""Scoring new patients with a saved model."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.columns.mapping import apply_mapping
from cadrisk.columns.scoring import read_predictors
from cadrisk.config.dataset import DatasetConfig
from cadrisk.errors import UserError, counted
from cadrisk.findings import log_warnings
from cadrisk.reading.dataset import open_file
from cadrisk.reading.table import Table, from_frame
from cadrisk.store.models import SavedModel, open_model
from cadrisk.store.runs import Run
from cadrisk.store.scores import check_output, write_scores

if TYPE_CHECKING:
    from imblearn.pipeline import Pipeline

log = logging.getLogger("cadrisk")

REASONS = 3


def load_model(run: str | Path | Run, model: str | None = None) -> "Pipeline":
    """A run's saved model, verified: an imblearn pipeline that takes a DataFrame of raw columns.

    Args:
        run: A finished run, or its folder.
        model: The model's name. By default, the run's first.
    """
    return open_model(Run.open(run), model).pipeline


def predict(
    run: str | Path | Run,
    data: pd.DataFrame,
    model: str | None = None,
    explain: bool = False,
    *,
    overrides: Sequence[str] = (),
) -> pd.DataFrame:
    """A copy of `data` with `risk`, `call` and `flags` added.

    Args:
        run: A finished run, or its folder.
        data: The patients, with the predictors in any order among other columns.
        model: The model's name. By default, the run's first.
        explain: Whether to add each patient's main reasons.
        overrides: `dataset.*` settings for `data`, such as `dataset.columns.sex.levels={1: male, 2: female}`.
    """
    saved = open_model(Run.open(run), model)
    settings = _settings(overrides)
    table = replace(from_frame(data), decimal=settings.decimal)
    added = score(saved, table, settings, explain=explain)
    return data.rename(columns=_out_of_the_way(list(data.columns), added)).assign(**added)


def predict_file(
    run: Path, path: Path, output: Path, model: str | None, explain: bool, overrides: Sequence[str]
) -> None:
    """`predict` from the file `path` to the file `output`."""
    source = Run.open(run)
    check_output(output, scored=path, run=source)
    saved = open_model(source, model)
    settings = _settings(overrides)
    table = open_file(path, [column.source for column in saved.columns], settings)
    added = score(saved, table, settings, explain=explain)
    renamed = _out_of_the_way(list(table.cells), added)
    given = {renamed.get(name, name): cells for name, cells in table.cells.items()}
    write_scores(output, given | added, scored=path)
    for finding in table.findings[1:]:
        log.info(finding.on_terminal)
    if flagged := int((added["flags"] != "").sum()):
        log.warning("Check the column 'flags': it is set in %s.", counted(flagged, "row"))
    log.info("Wrote %s from %s to %s", counted(len(table), "risk"), saved.label, output)


def _settings(overrides: Sequence[str]) -> DatasetConfig:
    if not overrides:
        return DatasetConfig()
    from cadrisk.config.compose import dataset_settings  # Hydra is slow to import

    return dataset_settings([overrides] if isinstance(overrides, str) else overrides)


def _out_of_the_way(names: list[str], added: dict[str, Array]) -> dict[str, str]:
    """New names for the user's columns that are called like ours."""
    renamed = {}
    for name in added.keys() & names:
        renamed[name] = f"{name}_input"
        while renamed[name] in names:
            renamed[name] += "_input"
    return renamed


def score(saved: SavedModel, table: Table, settings: DatasetConfig, *, explain: bool) -> dict[str, Array]:
    """The columns that `predict` adds to a table."""
    if not len(table):
        raise UserError(f"{table.source} has no rows.")
    table, columns = apply_mapping(table, saved.columns, settings.columns)
    predictors = read_predictors(table, columns).unless_refused()
    log_warnings(finding for finding in predictors.findings if finding.code == "empty_predictor")
    blank = predictors.blank

    risks = saved.model.risks(predictors.X)
    call = saved.model.call(risks)

    if blank.any():
        risks[blank] = np.nan
        call = np.where(blank, np.nan, call.astype(object))
    added = {**saved.model.risk_columns(risks), "call": call, "flags": predictors.flags()}
    if explain:
        added |= _reasons(saved, predictors.X, blank)
    return added


def _reasons(saved: SavedModel, X: Array, blank: Array) -> dict[str, Array]:
    from cadrisk.explain.exact import SCALES
    from cadrisk.explain.shapley import explain

    terms = explain(saved.model, X, saved.synthetic, seed=0)

    def reason(row: int, predictor: int) -> str:
        effect = terms.values[row, predictor]
        if not effect or blank[row]:
            return ""
        described = saved.columns[predictor].describe(X[row, predictor])
        direction = "raises" if effect > 0 else "lowers"
        return f"{described} ({direction} {SCALES[terms.scale]} by {abs(effect):.2g})"

    strongest = np.argsort(-np.abs(terms.values), axis=1, kind="stable")[:, :REASONS]
    return {
        f"reason_{rank}": np.array([reason(row, predictor) for row, predictor in enumerate(by_row)], object)
        for rank, by_row in enumerate(strongest.T, 1)
    }

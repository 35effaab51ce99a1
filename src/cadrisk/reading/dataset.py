"""Opening the table that a dataset's settings name."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from cadrisk.config.dataset import DatasetConfig
from cadrisk.config.locations import SHIPPED_DATA, data_folder
from cadrisk.errors import UserError
from cadrisk.reading.download import fetch
from cadrisk.reading.files import read_table
from cadrisk.reading.table import Table, from_frame


def open_dataset(dataset: DatasetConfig, frame: pd.DataFrame | None = None) -> Table:
    """The table that the settings in `dataset` name, or `frame` in its place."""
    wanted = list(dataset.count.columns) if dataset.count else [dataset.target or ""]
    if not all(wanted):
        raise UserError("Name the outcome's column with dataset.target=COLUMN.")
    if frame is not None:
        return _with_conventions(from_frame(frame), dataset)
    if dataset.download and dataset.path:
        return _with_conventions(fetch(data_folder() / dataset.path, dataset.download, wanted), dataset)
    if dataset.path:
        return open_file(Path(dataset.path), wanted, dataset)
    if dataset.shipped:
        return open_file(SHIPPED_DATA / dataset.shipped, wanted, dataset)
    raise UserError("Name the file with dataset.path=FILE.")


def open_file(path: Path, wanted: list[str], dataset: DatasetConfig) -> Table:
    """Read `path` as `dataset` says. The `wanted` names tell the header from the lines around it."""
    return _with_conventions(read_table(path, wanted, dataset.sheet, encoding=dataset.encoding), dataset)


def _with_conventions(table: Table, dataset: DatasetConfig) -> Table:
    return replace(table, decimal=dataset.decimal, date_order=dataset.date_order)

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
    wanted = list(dataset.count.columns) if dataset.count else [dataset.target or ""]
    if not all(wanted):
        raise UserError("Name the outcome's column with dataset.target=COLUMN.")
    if frame is not None:
        table = from_frame(frame)
    elif dataset.download and dataset.path:
        table = fetch(data_folder() / dataset.path, dataset.download, wanted)
    elif path := dataset.path or (dataset.shipped and SHIPPED_DATA / dataset.shipped):
        table = open_file(Path(path), wanted, dataset)
    else:
        raise UserError("Name the file with dataset.path=FILE.")
    return replace(table, decimal=dataset.decimal)


def open_file(path: Path, wanted: list[str], dataset: DatasetConfig) -> Table:
    """Read a file as the settings say. The `wanted` names tell the header from the lines around it."""
    return replace(read_table(path, wanted, dataset.sheet), decimal=dataset.decimal)

"""Opening a file as a `Table`, in the format that its ending names."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cadrisk.errors import UserError
from cadrisk.reading.delimited import read_delimited
from cadrisk.reading.labelled import PACKAGES, read_labelled
from cadrisk.reading.limits import check_size
from cadrisk.reading.table import Table, from_frame
from cadrisk.reading.workbook import read_workbook

_TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data", "")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")


def read_table(
    path: Path, wanted: Sequence[str], sheet: str | None = None, *, encoding: str | None = None
) -> Table:
    """Read the file at `path`.

    Args:
        path: The file. Its ending names its format.
        wanted: Names of columns, which tell the header from the lines around it.
        sheet: A workbook's sheet, if not the one that has the wanted names.
        encoding: The encoding of a text, SPSS, Stata or SAS file, if not the usual or the declared one.
    """
    path = path.expanduser()
    ending = path.suffix.lower()
    if not path.is_file():
        raise UserError(f"There is no file {path}. Check the path.")
    if not path.stat().st_size:
        raise UserError(f"{path.name} is empty.")
    check_size(path, size=path.stat().st_size)
    try:
        if ending in _TEXT:
            return read_delimited(path, wanted, encoding)
        if ending in _WORKBOOKS:
            return read_workbook(path, wanted, sheet)
        if ending in _PARQUET:
            return _read_parquet(path)
        if ending in PACKAGES:
            return read_labelled(path, encoding)
    except UserError:
        raise
    except PermissionError as error:
        raise UserError(f"Cannot open {path}: {error.strerror}.") from error
    except Exception as error:  # each format's library has its own errors for a broken file
        cause = " ".join(str(error).split())[:120]
        raise UserError(
            f"Cannot read {path.name} as a {ending or 'text'} file ({cause}). "
            "It may be cut off or of another type: save it again."
        ) from error
    raise UserError(f"Cannot read {path.name}. Save it as CSV, TSV, Excel, Parquet, SPSS, Stata or SAS.")


def _read_parquet(path: Path) -> Table:
    from pyarrow import parquet

    meta = parquet.read_metadata(path)
    size = sum(meta.row_group(group).total_byte_size for group in range(meta.num_row_groups))
    check_size(path, rows=meta.num_rows, columns=meta.num_columns, size=size)
    frame = pd.read_parquet(path)
    frame = frame.reset_index(drop=frame.index.names == [None])
    return from_frame(frame, path.name).read_as("Parquet")

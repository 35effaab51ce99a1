"""Fetching a public cohort on first use."""

import hashlib
import io
import tempfile
import zipfile
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from cadrisk.config.dataset import Download
from cadrisk.errors import UserError
from cadrisk.reading.files import read_table
from cadrisk.reading.table import Table
from cadrisk.reading.text import fold

# The published archives are a few hundred times smaller.
MAX_DOWNLOAD = 50_000_000
_TIMEOUT_SECONDS = 30


def cells_digest(table: Table) -> str:
    """A digest of the values, which survives saving the workbook again where a file hash would not."""
    texts = [
        f"{cell:.5g}" if isinstance(cell, int | float) else fold(cell)
        for name, column in table.cells.items()
        for cell in [name, *column.tolist()]
    ]
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:32]


def fetch(path: Path, download: Download, wanted: list[str]) -> Table:
    """Read `path`, getting the `download` first if need be. Only a checked file is ever put there.

    The `wanted` names tell the header from the lines around it.
    """
    if path.exists():
        table = read_table(path, wanted)
        if cells_digest(table) != download.cells:
            raise UserError(f"{path} does not hold the published cohort. Delete it to download it again.")
        return table
    try:
        with urlopen(download.url, timeout=_TIMEOUT_SECONDS) as reply:
            archive = zipfile.ZipFile(io.BytesIO(reply.read(MAX_DOWNLOAD)))
        member = next(name for name in archive.namelist() if name.endswith(path.suffix))
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            unchecked = Path(folder) / path.name
            unchecked.write_bytes(archive.open(member).read(MAX_DOWNLOAD))
            table = read_table(unchecked, wanted)
            if cells_digest(table) != download.cells:
                raise UserError("its cells are not the published ones")
            unchecked.replace(path)
    except (OSError, HTTPException, zipfile.BadZipFile, StopIteration, UserError) as error:
        raise UserError(
            f"Could not download the cohort ({str(error) or 'the archive holds no workbook'}). "
            f"Get {download.url}, unpack it and save the workbook as {path}"
        ) from error
    return table

"""The file that `predict` writes."""

from collections.abc import Mapping
from pathlib import Path

from cadrisk.arrays import Array
from cadrisk.errors import UserError
from cadrisk.store.runs import Run
from cadrisk.store.tables import write_csv


def check_output(output: Path, *, scored: Path, run: Run) -> None:
    """Refuse an `output` that cannot take the risks that `run` gives to the file `scored`."""
    if output.exists() and scored.exists() and output.samefile(scored):
        raise UserError(f"{output} is the input file. Give -o another name.")
    if output.suffix.lower() != ".csv" or not output.parent.is_dir():
        raise UserError(f"-o {output}: name a .csv file in a folder that exists.")


def write_scores(output: Path, columns: Mapping[str, Array]) -> None:
    write_csv(output, columns)

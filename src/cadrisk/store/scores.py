"""The file that `predict` writes."""

import csv
import re
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

from cadrisk.arrays import Array
from cadrisk.errors import UserError
from cadrisk.store.files import check_replaceable, checksum, writing_output
from cadrisk.store.runs import Run
from cadrisk.store.tables import inert, write_rows

_ADDED_COLUMNS = re.compile(r"(?:^|,)(risk(?:,p_grade_\d+)*,call,flags(?:,reason_\d+)*)\n\Z")


def check_output(output: Path, *, scored: Path, run: Run) -> None:
    """Refuse an `output` that cannot take the risks that `run` gives to the file `scored`."""
    if output.is_file() and scored.exists() and output.samefile(scored):
        raise UserError(f"{output} is the input file. Give -o another name.")
    if output.is_file() and _is_training_cohort(output, run):
        raise UserError(f"{output} is the cohort that {run.folder} was trained on. Give -o another name.")
    if output.suffix.lower() != ".csv" or not output.parent.is_dir():
        raise UserError(f"-o {output}: name a .csv file in a folder that exists.")
    check_replaceable(output, recognise=lambda path: _copied_columns(path) is not None)


def write_scores(output: Path, columns: Mapping[str, Array], *, scored: Path) -> None:
    """Write `columns` to `output`, which is private if the file `scored` is."""
    recognise = partial(_loses_no_column, names={inert(str(name)) for name in columns})
    with writing_output(output, source=scored, recognise=recognise) as draft:
        write_rows(draft, columns)


def _is_training_cohort(path: Path, run: Run) -> bool:
    typed = run.manifest.get("config", {}).get("dataset", {}).get("path")
    if not typed:
        return False
    cohort = Path(typed).expanduser()
    if cohort.exists() and path.samefile(cohort):
        return True
    if stored := run.manifest.get("input_sha256"):
        return checksum(path) == stored
    # Earlier runs have only the path, which starts from a working folder that is not known.
    ending = tuple(part for part in cohort.parts if part != "..")
    return path.resolve().parts[-len(ending) :] == ending


def _loses_no_column(path: Path, names: Collection[str]) -> bool:
    """A column that the new output lacks may be one that the user has added."""
    copied = _copied_columns(path)
    return copied is not None and all(name in names for name in copied)


def _copied_columns(path: Path) -> list[str] | None:
    """The input's columns in an output of `predict`, or None for any other file.

    A spreadsheet that saves the file again gives itself away by its line ends or byte-order mark.
    """
    try:
        with path.open(encoding="utf-8", newline="") as file:
            rows = csv.reader(file, strict=True)
            header = next(rows, [])
            added = _ADDED_COLUMNS.search(",".join(header) + "\n")
            if not added or header[0].startswith("\ufeff"):
                return None
            risk = len(header) - len(added[1].split(","))
            if not all(len(row) == len(header) and _is_as_written(row[risk]) for row in rows):
                return None
    except (ValueError, csv.Error):
        return None
    return None if path.read_bytes().endswith(b"\r\n") else header[:risk]


def _is_as_written(risk: str) -> bool:
    return not risk or repr(float(risk)) == risk

"""What the data checks found and did. Codes are stable, and the manual explains each."""

import logging
import shlex
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import pandas as pd

from cadrisk.errors import UserError, listing

log = logging.getLogger("cadrisk")

# More warnings than this would scroll the results off the terminal. The report lists them all.
_MOST_WARNINGS = 10


class Finding(NamedTuple):
    """`message` goes into files, so it names a cell only by its line and column.

    The text of the `cells` that it speaks of may be a patient's own, and is shown on the terminal alone.
    """

    code: str
    severity: Literal["info", "warning", "error"]
    column: str
    message: str
    cells: tuple[str, ...] = ()
    answer: tuple[tuple[str, str], ...] = ()  # the dataset's settings that a draft may assume

    @property
    def on_terminal(self) -> str:
        if self.cells:
            return f"{self.message} Found: {listing(self.cells, most=3)}. [{self.code}]"
        return f"{self.message} [{self.code}]"


class Stop(UserError):
    """A check that ends the run."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        errors = [finding for finding in findings if finding.severity == "error"]
        super().__init__("\n".join(error.on_terminal for error in errors))
        self.findings = findings


def stop(code: str, column: str, message: str, cells: tuple[str, ...] = ()) -> Stop:
    return Stop([Finding(code, "error", column, message, cells)])


def findings_table(findings: Iterable[Finding]) -> pd.DataFrame:
    """The findings as files hold them."""
    rows = [(finding.code, finding.severity, finding.column, finding.message) for finding in findings]
    return pd.DataFrame(rows, columns=["code", "severity", "column", "message"])


def log_warnings(findings: Iterable[Finding]) -> None:
    warnings = [finding for finding in findings if finding.severity == "warning"]
    for finding in warnings[:_MOST_WARNINGS]:
        log.warning(finding.on_terminal)


def override(key: str, values: Sequence[str]) -> str:
    """An override to paste into a shell."""
    if all(value.replace("_", "").isalnum() for value in values):
        return f"{key}=[{','.join(values)}]"
    escaped = [value.replace("\\", "\\\\").replace('"', '\\"') for value in values]
    quoted = ",".join(f'"{value}"' for value in escaped)
    return shlex.quote(f"{key}=[{quoted}]")


def column_override(name: str, setting: str) -> str:
    """One column's setting, to paste into a shell."""
    text = f"dataset.columns.{name}.{setting}"
    return text if name.isidentifier() and " " not in setting else shlex.quote(text)

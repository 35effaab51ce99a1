"""What the data checks found and did. Codes are stable, and docs/data-checks.md explains each."""

import shlex
from collections.abc import Sequence
from typing import Literal, NamedTuple

from cadrisk.errors import UserError


class Finding(NamedTuple):
    code: str
    severity: Literal["info", "warning", "error"]
    column: str
    message: str


class Stop(UserError):
    """A check that ends the run."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__("\n".join(f"{f.message} [{f.code}]" for f in findings if f.severity == "error"))
        self.findings = findings


def stop(code: str, column: str, message: str) -> Stop:
    return Stop([Finding(code, "error", column, message)])


def override(key: str, values: Sequence[str]) -> str:
    """An override to paste into a shell."""
    if all(value.replace("_", "").isalnum() for value in values):
        return f"{key}=[{','.join(values)}]"
    quoted = ",".join('"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"' for value in values)
    return shlex.quote(f"{key}=[{quoted}]")


def column_override(name: str, setting: str) -> str:
    text = f"dataset.columns.{name}.{setting}"
    return text if name.isidentifier() else shlex.quote(text)

"""Claiming a folder for one run, and marking it finished."""

import json
import os
import platform
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from pathlib import Path
from typing import Any

import cadrisk
from cadrisk.config.locations import CONF
from cadrisk.errors import UserError
from cadrisk.findings import Finding, findings_table
from cadrisk.store import FORMAT
from cadrisk.store.drafts import RECORD, Record, drafting, locked, move_in
from cadrisk.store.files import checksum
from cadrisk.store.tables import write_csv

# Checked before the work starts. The names of tables, figures and models are known only at its end.
_MAIN_FILES = (
    "manifest.json",
    "report.html",
    "report.json",
    "case_mix.csv",
    "metrics.csv",
    "predictions.csv",
    "findings.csv",
    "patients.csv",
    "cells.json",
)
_LONGEST_NAME = 60  # leaves room within the 260 characters of a path on Windows
_PACKAGES = (
    *("numpy", "pandas", "scipy", "scikit-learn", "imbalanced-learn", "catboost", "xgboost", "xgboost-cpu"),
    *("lightgbm", "shap", "skops", "optuna", "torch", "matplotlib", "hydra-core"),
)


def new_folder(name: str) -> Path:
    """Make a folder under `outputs` that is named after the time and `name`."""
    now = datetime.now()
    day = Path("outputs", f"{now:%Y-%m-%d}")
    try:
        day.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise UserError(f"Cannot make the folder {day}, because a file is in its way. Move it.") from None
    plain_name = re.sub(r"[^\w-]", "_", name)[:_LONGEST_NAME]
    for folder in _numbered(day / f"{now:%H-%M-%S}_{plain_name}"):
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    for number in count(2):
        yield path.with_stem(f"{path.stem}_{number}")


@contextmanager
def claim(folder: Path, identity: str) -> Iterator[Path]:
    """Hold a folder for one run, and yield the draft to write into. Its files move in when the block ends.

    Args:
        folder: Where the results belong. Nothing that the user put or changed there is replaced.
        identity: A finished run is replaced only by one of the same identity. Empty for no finished run.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        move_in(folder)
        record = Record.read(folder)
        remaining = [name for name in record.checksums if (folder / name).exists()]
        if remaining and record.identity not in ("", identity):
            raise UserError(f"{folder} already holds the results of other work. Choose another folder.")
        if not record.checksums and (folder / "manifest.json").exists():
            raise UserError(
                f"{folder} already holds manifest.json, and no record of which files are cadrisk's. "
                "Rename the folder, or choose another."
            )
        _keep_unrecorded_findings(folder)
        record.check_room(folder, [*_MAIN_FILES, *remaining])
        with drafting(folder, identity) as draft:
            yield draft


def _keep_unrecorded_findings(folder: Path) -> None:
    """A stopped run of version 0.1.0 left a marker and its findings, which the user may have edited since."""
    marker = folder / ".unfinished"
    findings = folder / "findings.csv"
    if not marker.is_file() or marker.stat().st_size or (folder / RECORD).exists():
        return
    if any((folder / name).exists() for name in _MAIN_FILES if name != findings.name):
        return
    if findings.is_file():
        if not findings.read_bytes().startswith(b"code,severity,column,message\n"):
            return
        names = _numbered(folder / "earlier_findings.csv")
        findings.rename(next(path for path in names if not os.path.lexists(path)))
    marker.unlink()


def leave_findings(folder: Path, findings: Sequence[Finding]) -> None:
    """All that a run leaves when a check stops it. The terminal has them too, so the folder may refuse."""
    with suppress(UserError, OSError), claim(folder, "") as draft:
        write_csv(draft / "findings.csv", findings_table(findings))


@cache
def software() -> dict[str, str]:
    """The versions of whatever is installed that results depend on."""
    versions = {"cadrisk": cadrisk.__version__, "python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions


def _git_commit() -> str | None:
    """cadrisk's own commit, when it runs from a checkout."""
    if not (CONF.parent / ".git").exists() or not shutil.which("git"):
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    return subprocess.run(command, cwd=CONF.parent, capture_output=True, text=True).stdout.strip() or None


def _input_checksum(config: dict[str, Any]) -> str | None:
    """By this `predict` knows the training cohort, wherever it has been moved."""
    path = Path(config.get("dataset", {}).get("path") or "").expanduser()
    return checksum(path) if path.is_file() else None


def write_manifest(folder: Path, kind: str, identity: str, **content: Any) -> None:
    """Describe the run that is drafted in `folder`, by its `kind`, its `identity` and any other `content`."""
    manifest = {
        "format_version": FORMAT,
        "kind": kind,
        "identity": identity,
        "finished": datetime.now().astimezone().isoformat(timespec="seconds"),
        **content,
        "input_sha256": _input_checksum(content.get("config", {})),
        "versions": software(),
        "git_commit": _git_commit(),
    }
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=1, ensure_ascii=False), "utf-8")

"""Claiming a folder for one run, and marking it finished."""

import json
import platform
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

import cadrisk
from cadrisk.config.locations import CONF
from cadrisk.errors import UserError
from cadrisk.findings import Finding, findings_table
from cadrisk.store import FORMAT
from cadrisk.store.tables import replacing, write_csv

_FILES = ("manifest.json", "report.html", "metrics.csv", "predictions.csv", "findings.csv", "patients.csv")
_FOLDERS = ("figures", "tables", "models")
_PACKAGES = (
    *("numpy", "pandas", "scipy", "scikit-learn", "imbalanced-learn", "catboost", "xgboost", "xgboost-cpu"),
    *("lightgbm", "shap", "skops", "optuna", "torch", "matplotlib", "hydra-core"),
)


def new_folder(name: str) -> Path:
    now, name = datetime.now(), "".join(c if c.isalnum() or c == "-" else "_" for c in name)[:60]
    for attempt in count(1):
        folder = Path(
            "outputs", f"{now:%Y-%m-%d}", f"{now:%H-%M-%S}_{name}{f'_{attempt}' if attempt > 1 else ''}"
        )
        with suppress(FileExistsError):
            folder.parent.mkdir(parents=True, exist_ok=True)
            folder.mkdir()
            return folder
        if not folder.parent.is_dir():
            break
    raise UserError("Cannot make a folder under 'outputs', because a file has its name. Move the file.")


@contextmanager
def claim(folder: Path, identity: str, finishes: bool = True) -> Iterator[Path]:
    """Hold a folder for one run, which may replace an unfinished run or one of the same `identity`."""
    folder.mkdir(parents=True, exist_ok=True)
    lock, unfinished = FileLock(folder / ".lock", blocking=False), folder / ".unfinished"
    try:
        lock.acquire()
    except Timeout:
        raise UserError(f"Another run is writing to {folder}. Choose another folder.") from None
    try:
        taken = [folder / name for name in (*_FILES, *_FOLDERS) if (folder / name).exists()]
        if taken and not unfinished.exists() and _identity(folder) != identity:
            raise UserError(f"{folder} already holds {taken[0].name} from other work. Choose another folder.")
        unfinished.touch()
        for path in taken:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        yield folder
        if finishes:
            unfinished.unlink()
    finally:
        lock.release()
        with suppress(OSError):
            (folder / ".lock").unlink()


def leave_findings(folder: Path, findings: Sequence[Finding]) -> None:
    """All that a run leaves when a check stops it."""
    with suppress(UserError), claim(folder, "", finishes=False) as draft:
        write_csv(draft / "findings.csv", findings_table(findings))


def _identity(folder: Path) -> str | None:
    with suppress(OSError, ValueError, AttributeError):
        return json.loads((folder / "manifest.json").read_text("utf-8")).get("identity")
    return None


def software() -> dict[str, str]:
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


def write_manifest(folder: Path, kind: str, identity: str, **content: Any) -> None:
    """Written last and in one step, so a folder with a manifest is whole."""
    finished = datetime.now().astimezone().isoformat(timespec="seconds")
    manifest = {"format_version": FORMAT, "kind": kind, "identity": identity, "finished": finished, **content}
    manifest |= {"versions": software(), "git_commit": _git_commit()}
    with replacing(folder / "manifest.json") as draft:
        draft.write_text(json.dumps(manifest, indent=1, ensure_ascii=False), "utf-8")

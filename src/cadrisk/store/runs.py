"""A finished run, read back as plain data. Its stored config is never instantiated."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from cadrisk.errors import UserError
from cadrisk.store import FORMAT
from cadrisk.store.drafts import settle


@dataclass(frozen=True)
class Run:
    """A folder of results. Each table is read when it is asked for."""

    folder: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, folder: "str | Path | Run") -> Self:
        """The finished run, validation or comparison in `folder`."""
        folder = folder.folder if isinstance(folder, Run) else Path(folder).expanduser()
        settle(folder)
        try:
            manifest = json.loads((folder / "manifest.json").read_text("utf-8"))
            stored = int(manifest["format_version"])
        except (FileNotFoundError, NotADirectoryError):
            raise UserError(f"{folder} is not a finished run: it has no manifest.json.") from None
        except (ValueError, KeyError, TypeError):
            raise UserError(
                f"{folder / 'manifest.json'} is damaged. Restore it, or run the study again."
            ) from None
        if stored > FORMAT:
            raise UserError(f"{folder} was written by a later cadrisk, in format {stored}. Upgrade cadrisk.")
        return cls(folder, manifest)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def failures(self) -> list[str]:
        """The models, analyses or jobs that failed while the rest finished."""
        return self.manifest.get("failures", [])

    @property
    def metrics(self) -> pd.DataFrame:
        return self.read("metrics.csv")

    @property
    def predictions(self) -> pd.DataFrame:
        return self.read("predictions.csv")

    @property
    def findings(self) -> pd.DataFrame:
        return self.read("findings.csv")

    def read(self, name: str) -> pd.DataFrame:
        """Any CSV file of the run, such as `tables/folds.csv`."""
        try:
            return pd.read_csv(self.folder / name, keep_default_na=False, na_values="")
        except (OSError, ValueError):
            raise UserError(f"{self.folder / name} is missing or damaged.") from None

"""Saved models: an archive of data, a schema beside it, and a check on every load."""

import hashlib
import json
import warnings
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from cadrisk.arrays import Array
from cadrisk.cohort.outcome import Outcome
from cadrisk.columns.column import Column
from cadrisk.errors import UserError, suggestion
from cadrisk.findings import Finding
from cadrisk.model.fitted import Model
from cadrisk.model.narrowing import narrowed, used_columns
from cadrisk.pipeline.recipes import Recipe
from cadrisk.store import FORMAT
from cadrisk.store.archive import pack, unpack
from cadrisk.store.foreign import Untrusted
from cadrisk.store.runs import Run

if TYPE_CHECKING:
    from imblearn.pipeline import Pipeline

_SAME_RISK = 1e-6


@dataclass(frozen=True)
class SavedModel:
    name: str
    label: str
    model: Model
    columns: tuple[Column, ...]
    outcome: Outcome
    synthetic: Array  # rows of no patient, to check the model with and to explain it against
    recipe: Recipe
    refitting: dict[str, Any]  # the other arguments of `RiskModel`
    offered: tuple[Column, ...] = ()  # all of the run's predictors, if it uses only some

    def narrowed(self) -> Self:
        """The same model, asking only for the columns that it uses."""
        used = used_columns(self.model, len(self.columns))
        if len(used) == len(self.columns):
            return self
        return replace(
            self,
            model=narrowed(self.model, len(self.columns)),
            columns=tuple(self.columns[position] for position in used),
            synthetic=self.synthetic[:, list(used)],
            recipe=self.recipe.among(used),
            offered=self.columns,
        )

    @property
    def pipeline(self) -> "Pipeline":
        from imblearn.pipeline import Pipeline

        from cadrisk.engine.estimator import RiskModel
        from cadrisk.pipeline.reading import ReadColumns

        classes = len(self.outcome.classes)
        risk = RiskModel.holding(
            self.model,
            inputs=len(self.columns),
            classes=classes,
            recipe=self.recipe,
            horizon=self.outcome.horizon,
            **self.refitting,
        )
        return Pipeline([("read", ReadColumns(_as_json(self.columns))), ("risk", risk)])


def save_model(folder: Path, saved: SavedModel) -> list[Finding]:
    """Write a model, if it loads again. The findings say so if it does not, or only once it is trusted."""
    risks = saved.model.risks(saved.synthetic)
    columns = _as_json(saved.columns)
    content = {"model": saved.model, "recipe": saved.recipe, "refitting": saved.refitting, "columns": columns}
    if saved.offered:
        content["offered"] = _as_json(saved.offered)
    try:
        stored = pack(content)
        findings = _try_loading(saved, stored, risks)
    except Exception as error:  # a stranger's estimator can fail anywhere in skops
        message = f"{saved.label} cannot be saved: {_in_short(error)}"
        return [Finding("model_not_saved", "error", "", message)]

    schema = {
        "format_version": FORMAT,
        "label": saved.label,
        "sha256": hashlib.sha256(stored).hexdigest(),
        "outcome": asdict(saved.outcome),
        "calibration": saved.model.decision.calibration,
        "threshold": saved.model.decision.threshold,
        "keeps_patient_rows": saved.model.keeps_rows,
        "columns": columns,
        "check": {"rows": _with_nulls(saved.synthetic), "risks": risks.tolist()},
    }
    folder.mkdir(exist_ok=True)
    (folder / f"{saved.name}.zip").write_bytes(stored)
    (folder / f"{saved.name}.json").write_text(json.dumps(schema, ensure_ascii=False), "utf-8")
    return findings


def open_model(run: Run, name: str | None = None) -> SavedModel:
    """The run's first model, unless one is named."""
    names = run.manifest.get("saved_models")
    models = run.manifest.get("config", {}).get("models", {})
    scores = [key for key, model in models.items() if model.get("risk") or model.get("score")]
    if name in scores or (scores and scores == list(models)):
        raise UserError(
            f"'{name or scores[0]}' is a given or published score. It learned nothing, so it was not saved. "
            "To test it on other patients, run it on their file."
        )
    if not names:
        raise UserError(
            f"{run.folder} holds no saved model. Give the folder of one run that saved its models."
        )
    name = name or names[0]
    if name not in names:
        raise UserError(f"{run.folder} has no model '{name}'. {suggestion(name, names)}")
    path = run.folder / "models" / f"{name}.json"
    try:
        with warnings.catch_warnings(action="ignore"):  # other library versions are judged by the check rows
            return _load(name, path, run.manifest["config"]["seed"])
    except Untrusted as error:
        raise UserError(f"The saved model {path} was not loaded: {error}") from error
    except Exception as error:  # a damaged archive can fail anywhere in any library
        raise UserError(
            f"The saved model {path} is damaged or cannot be used here ({_in_short(error)}). "
            "Restore it, install the versions in manifest.json, or run the study again."
        ) from error


def _load(name: str, path: Path, seed: int) -> SavedModel:
    schema = json.loads(path.read_text("utf-8"))
    if schema["format_version"] == 1:
        from cadrisk.store.format_1 import migrate

        content = migrate(_checked_bytes(path.with_suffix(".skops"), schema), seed)
    else:
        content = unpack(_checked_bytes(path.with_suffix(".zip"), schema))
    if content["columns"] != schema["columns"]:
        raise ValueError("its schema was changed")
    synthetic = np.array(schema["check"]["rows"], float)
    _check_risks(content["model"], synthetic, schema["check"]["risks"])
    return SavedModel(
        name=name,
        label=schema["label"],
        model=content["model"],
        columns=tuple(map(Column.from_json, schema["columns"])),
        outcome=Outcome(**{key: _as_tuples(value) for key, value in schema["outcome"].items()}),
        synthetic=synthetic,
        recipe=content["recipe"],
        refitting=content["refitting"],
        offered=tuple(map(Column.from_json, content.get("offered", ()))),
    )


def _try_loading(saved: SavedModel, stored: bytes, risks: Array) -> list[Finding]:
    findings = []
    try:
        loaded = unpack(stored)
    except Untrusted as error:
        message = f"{saved.label} is saved, but will not load as things are: {error}"
        findings.append(Finding("model_needs_trust", "warning", "", message))
        loaded = unpack(stored, trust_everything=True)
    _check_risks(loaded["model"], saved.synthetic, risks)
    return findings


def _checked_bytes(path: Path, schema: dict[str, Any]) -> bytes:
    stored = path.read_bytes()
    if hashlib.sha256(stored).hexdigest() != schema["sha256"]:
        raise ValueError("its checksum does not match")
    return stored


def _check_risks(model: Model, rows: Array, risks: Array) -> None:
    if not np.allclose(model.risks(rows), risks, rtol=0, atol=_SAME_RISK):
        raise ValueError("it no longer gives its check rows their risks")


def _as_json(columns: tuple[Column, ...]) -> list[dict[str, Any]]:
    return json.loads(json.dumps([asdict(column) for column in columns]))


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def _with_nulls(rows: Array) -> list[list[float | None]]:
    return [[None if np.isnan(value) else value for value in row] for row in rows.tolist()]


def _in_short(error: Exception) -> str:
    return " ".join(str(error).split())[:200]

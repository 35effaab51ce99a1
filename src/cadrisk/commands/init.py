"""Drafting a study file: every decision about a table, written down for the user to correct."""

import json
import logging
import os
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.load import interpret
from cadrisk.columns.roles import REASONS
from cadrisk.config.compose import dataset_settings
from cadrisk.config.dataset import DatasetConfig
from cadrisk.errors import UserError
from cadrisk.reading.dataset import open_dataset

log = logging.getLogger("cadrisk")

_REST = """
# Any other setting may follow. These are the defaults.
models: [recommended, logistic]
validation: nested  # or holdout, by_site
decision:
  threshold: youden  # or sensitivity, or a fixed risk such as 0.2
seed: 42
"""


def init(path: Path, output: Path, overrides: Sequence[str]) -> None:
    if output.exists():
        raise UserError(f"{output} exists already. Give -o another name, or delete it first.")
    dataset = dataset_settings(overrides, {"path": str(path)})
    cohort = interpret(open_dataset(dataset), dataset)
    lines = [f"# Review this file, then: cadrisk run --study {output.name}", "dataset:"]
    lines += _table(cohort, dataset, _relative(path, output.parent)) + _columns(cohort)
    output.write_text("\n".join(lines) + "\n" + _REST, "utf-8")
    for finding in cohort.findings:
        if finding.severity != "info":
            log.warning(finding.on_terminal)
    log.info("Wrote %s. Review it, then: cadrisk run --study %s", output, output)


def _relative(path: Path, folder: Path) -> str:
    path, folder = path.expanduser().resolve(), folder.resolve()
    return Path(os.path.relpath(path, folder) if path.is_relative_to(folder.parent) else path).as_posix()


def _yaml(value: Any) -> str:
    """JSON is YAML in which every text is quoted."""
    return json.dumps(value, ensure_ascii=False)


def _comment(text: str, indent: int) -> list[str]:
    return [f"{' ' * indent}# {line}" for line in textwrap.wrap(text, 100)]


def _table(cohort: Cohort, dataset: DatasetConfig, path: str) -> list[str]:
    predictors, outcome = {column.name for column in cohort.columns}, cohort.outcome
    lines = []
    for finding in cohort.findings:
        if finding.severity == "error":
            lines += _comment(f"THE RUN WILL STOP until this is settled below. {finding.message}", 2)
        elif finding.column not in predictors and finding.code not in (*REASONS, "dropped"):
            lines += _comment(finding.message, 2)

    def named_by(code: str) -> str | None:
        named = [finding.column for finding in cohort.findings if finding.code == code]
        return named[0] if len(named) == 1 else None

    classes = ("grades", outcome.classes, "the classes, healthiest first")
    settings = [
        ("path", path, "relative to this file"),
        *((key, value, "") for key in ("sheet", "decimal", "where") if (value := getattr(dataset, key))),
        ("target", outcome.column, ""),
        ("label", dataset.label, "the outcome's name in the report, such as CAD"),
        classes if outcome.graded else ("positive", outcome.classes[1], "what means disease"),
        (
            "patient_id",
            dataset.patient_id or named_by("repeated_patients"),
            "a patient's rows stay in one fold",
        ),
        ("site", named_by("centre"), "the centre; never a predictor"),
        ("confirm", dataset.confirm, "columns to keep although a check objects"),
    ]
    lines += [f"  {key}: {_yaml(value)}{f'  # {why}' * bool(why)}" for key, value, why in settings]
    lines.append("  drop:  # not predictors; move a name to `confirm` to use it")
    unused = [
        finding
        for finding in cohort.findings
        if finding.code in (*REASONS, "dropped") and finding.code != "centre"
    ]
    return lines + [f"    - {_yaml(f.column)}  # {REASONS.get(f.code, 'as you asked')}" for f in unused]


def _columns(cohort: Cohort) -> list[str]:
    lines = _comment(
        "A number may also have range: [LOW, HIGH] (other values are read as missing) and modifiable: true. "
        "If a number is really a code, make its kind category.",
        2,
    )
    lines.append("  columns:")
    for column in cohort.columns:
        for finding in cohort.findings:
            lines += (
                _comment(finding.message, 4)
                if finding.column == column.name and finding.severity != "error"
                else []
            )
        fields: dict[str, Any] = {"kind": "category" if column.levels else "number", "label": column.label}
        if column.levels:
            named = column.levels != column.level_names
            fields["levels"] = (
                dict(zip(column.levels, column.level_names, strict=True)) if named else column.levels
            )
        else:
            fields["unit"] = column.unit
        fields |= {
            key: value for key in ("missing", "range", "modifiable") if (value := getattr(column, key))
        }
        seen = (
            f"  # mostly {column.show(column.seen[0])} to {column.show(column.seen[1])}"
            if column.seen
            else ""
        )
        lines.append(
            f"    {_yaml(column.name)}: {{{', '.join(f'{k}: {_yaml(v)}' for k, v in fields.items())}}}{seen}"
        )
    return lines

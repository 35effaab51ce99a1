"""Drafting a study file: every decision about a table and every open question, for the user to settle."""

import json
import logging
import os
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.load import interpret
from cadrisk.cohort.outcome import DAYS_IN, spelled_classes
from cadrisk.columns.column import Column
from cadrisk.columns.roles import REASONS
from cadrisk.config.compose import dataset_settings
from cadrisk.config.dataset import DatasetConfig, Pretest
from cadrisk.errors import UserError, counted
from cadrisk.findings import Finding, Stop
from cadrisk.reading.dataset import open_dataset
from cadrisk.reading.text import name_key
from cadrisk.scores.draft import Guess, guess_inputs
from cadrisk.scores.published import HISTORY

log = logging.getLogger("cadrisk")

_COMMENT_WIDTH = 100
_WHY_DROPPED = {
    **{code: reason for code, reason in REASONS.items() if code != "centre"},
    "known_afterwards": "is named like something known only afterwards",
    "dropped": "as you asked",
}
_ALWAYS_SHOWN = ("path", "target", "label", "positive", "patient_id", "site", "confirm")
# The setting that answers a question, where it is none of those.
_ANSWERED_BY = {
    "follow_up": "complete_follow_up",
    "patient_blank": "blank_id",
    "time_missing": "blank_time",
    "rows_split": "join_rows",
    "ambiguous_number": "decimal",
    "ambiguous_sheet": "sheet",
}
_HINTS = {
    "path": "relative to this file",
    "label": "the outcome's name in the report, such as CAD",
    "positive": "what means disease",
    "grades": "the classes, healthiest first",
    "time": "of follow-up; if all were followed in full, move the name to complete_follow_up",
    "start": "the date on which follow-up starts",
    "horizon": "the risk is of the event within this time",
    "time_unit": "of the time and the horizon: days, months or years",
    "competing": "values of the outcome after which the event cannot happen",
    "competing_column": "the column with those values, if it is not the outcome's",
    "patient_id": "a patient's rows stay in one fold",
    "site": "the centre; never a predictor",
    "confirm": "columns to keep although a check objects",
}
_ABOUT_COLUMNS = (
    'Name the codes of a category as in levels: {"0": female, "1": male}. If a number is really a code, '
    "make its kind category. A number may also have range: [LOW, HIGH] (other values are read as missing) "
    "and modifiable: true."
)
_ABOUT_PRETEST = (
    "The inputs of published scores, such as models: [recommended, esc_2019]. Each names its columns, and "
    "the levels that mean yes. A line in a comment is a guess: correct it, and remove its #."
)
_REST = """
# Any other setting may follow. These are the defaults.
models: [recommended, {regression}]
validation: nested  # or holdout, by_site
decision:
  threshold: youden  # or sensitivity, or a fixed risk such as 0.2
seed: 42
"""


def init(path: Path, output: Path, overrides: Sequence[str]) -> None:
    """Write a study file for a table.

    Args:
        path: The table.
        output: The study file, which must not exist yet.
        overrides: `dataset.*` settings, which the study file keeps.
    """
    if output.exists():
        raise UserError(f"{output} exists already. Give -o another name, or delete it first.")
    dataset = dataset_settings(overrides, {"path": str(path)})
    settings = dataset.model_dump(mode="json") | {"path": _relative(path, output.parent)}
    columns: tuple[Column, ...] = ()
    try:
        dataset, cohort = _interpret(dataset)
    except Stop as stopped:
        findings = tuple(stopped.findings)
    else:
        settings |= dataset.model_dump(mode="json", include={"time", "start"})
        findings = cohort.findings
        columns = cohort.columns
        settings |= _decided(cohort, dataset)

    questions = [finding for finding in findings if finding.severity == "error"]
    notes = [finding for finding in findings if finding.severity != "error"]
    lines = [
        *_comment(f"Review this file, then: cadrisk run --study {output.name}", indent=0),
        *_question_lines(questions),
        "dataset:",
        *_note_lines(notes, columns),
        *_setting_lines(settings, dataset, questions),
        *_drop_lines(notes, dataset),
        *_column_lines(columns, notes, dataset),
        *_pretest_lines(columns, dataset),
    ]
    rest = _REST.format(regression="cox" if dataset.time else "logistic")
    output.write_text("\n".join([*lines, rest]), "utf-8")

    for finding in findings:
        if finding.severity != "info":
            log.warning(finding.on_terminal)
    task = f"Answer its {counted(len(questions), 'question')}" if questions else "Review it"
    log.info("Wrote %s. %s, then: cadrisk run --study %s", output, task, output)


def _interpret(dataset: DatasetConfig) -> tuple[DatasetConfig, Cohort]:
    """Follow-up that the table seems to hold is drafted as such, once the event is known.

    Its horizon stays a question.
    """
    table = open_dataset(dataset)
    cohort = interpret(table, dataset)
    answers = [finding.answer for finding in cohort.findings if finding.answer]
    if not answers or any(finding.code == "outcome_unclear" for finding in cohort.findings):
        return dataset, cohort
    dataset = dataset.model_copy(update=dict(answers[0]))
    return dataset, interpret(table, dataset)


def _relative(path: Path, folder: Path) -> str:
    path = path.expanduser().resolve()
    folder = folder.resolve()
    if path.is_relative_to(folder.parent):
        return Path(os.path.relpath(path, folder)).as_posix()
    return path.as_posix()


def _decided(cohort: Cohort, dataset: DatasetConfig) -> dict[str, Any]:
    """The settings that were plain from the table. What is still in question stays unset."""
    codes = {finding.code for finding in cohort.findings}

    def only_column(code: str) -> str | None:
        named = [finding.column for finding in cohort.findings if finding.code == code]
        return named[0] if len(named) == 1 else None

    decided: dict[str, Any] = {"site": dataset.site or only_column("centre")}
    if cohort.outcome.unit in DAYS_IN:
        decided["time_unit"] = cohort.outcome.unit
    if not (dataset.grades or dataset.count or "outcome_unclear" in codes):
        decided["positive"] = spelled_classes(cohort.table, dataset, cohort.outcome)[1]
    if not (dataset.patient_id or codes & {"patient_unclear", "patient_blank"}):
        decided["patient_id"] = only_column("repeated_patients")
    return decided


def _yaml(value: Any) -> str:
    """JSON is YAML in which every text is quoted."""
    return json.dumps(value, ensure_ascii=False)


def _comment(text: str, *, indent: int) -> list[str]:
    printable = "".join(character if character.isprintable() else " " for character in text)
    lines = textwrap.wrap(printable, _COMMENT_WIDTH, break_long_words=False, break_on_hyphens=False)
    return [textwrap.indent(f"# {line}", " " * indent) for line in lines]


def _question_lines(questions: list[Finding]) -> list[str]:
    if not questions:
        return []
    lines = [
        "#",
        "# THE RUN WILL STOP until these are answered. Put the VALUE of dataset.KEY=VALUE under KEY below.",
    ]
    for number, question in enumerate(questions, 1):
        lines += ["#", *_comment(f"{number}. {question.message} [{question.code}]", indent=0)]
    return lines


def _note_lines(notes: list[Finding], columns: tuple[Column, ...]) -> list[str]:
    """What was found about the table, as opposed to one predictor or one dropped column."""
    predictors = {column.name for column in columns}
    lines = []
    for note in notes:
        if note.column not in predictors and note.code not in (*_WHY_DROPPED, "centre"):
            lines += _comment(note.message, indent=2)
    return lines


def _setting_lines(settings: dict[str, Any], dataset: DatasetConfig, questions: list[Finding]) -> list[str]:
    shown = {*_ALWAYS_SHOWN, *dataset.model_fields_set, *(_ANSWERED_BY.get(one.code) for one in questions)}
    if dataset.time:
        shown |= {"horizon", "time_unit", "competing", "competing_column"}
    lines = []
    for key, value in settings.items():
        if key in shown and key not in ("drop", "columns"):
            hint = f"  # {_HINTS[key]}" if key in _HINTS else ""
            lines.append(f"  {key}: {_yaml(value)}{hint}")
    return lines


def _drop_lines(notes: list[Finding], dataset: DatasetConfig) -> list[str]:
    reasons = {note.column: _WHY_DROPPED[note.code] for note in notes if note.code in _WHY_DROPPED}
    listed = set(map(name_key, reasons))
    reasons |= {name: _WHY_DROPPED["dropped"] for name in dataset.drop if name_key(name) not in listed}
    heading = "  drop:  # not predictors; move a name to `confirm` to use it"
    return [heading, *(f"    - {_yaml(name)}  # {reason}" for name, reason in reasons.items())]


def _column_lines(columns: tuple[Column, ...], notes: list[Finding], dataset: DatasetConfig) -> list[str]:
    lines = [*_comment(_ABOUT_COLUMNS, indent=2), "  columns:"]
    for column in columns:
        for note in notes:
            if note.column == column.name:
                lines += _comment(note.message, indent=4)
        line = _column_line(column.name, _column_settings(column))
        if column.seen:
            line += f"  # mostly {column.show(column.seen[0])} to {column.show(column.seen[1])}"
        lines.append(line)

    written = {name_key(name) for column in columns for name in (column.name, column.source)}
    for name, declared in dataset.columns.items():
        if name_key(name) not in written:
            lines.append(_column_line(name, declared.model_dump(mode="json", exclude_defaults=True)))
    return lines


def _pretest_lines(columns: tuple[Column, ...], dataset: DatasetConfig) -> list[str]:
    """All of it stands in comments, unless the inputs that every score needs are plain."""
    guesses = guess_inputs(columns)
    if dataset.pretest or dataset.time or not guesses.keys() & {"typical", "atypical"}:
        return []
    for name in HISTORY:
        blank: str | dict[str, list[str]] = "COLUMN" if name == "age" else {"COLUMN": ["LEVEL"]}
        guesses.setdefault(name, Guess(blank, "no column was found"))
    is_usable = not any(guesses[name].doubt for name in HISTORY)
    lines = [*_comment(_ABOUT_PRETEST, indent=2), "  pretest:" if is_usable else "  # pretest:"]
    for name in Pretest.model_fields:
        if guess := guesses.get(name):
            line = f"  {name}: {_yaml(guess.source)}"
            if remark := guess.doubt or guess.remark:
                line += f"  # {remark}"
            lines.append(f"  {line}" if is_usable and not guess.doubt else f"  # {line}")
    return lines


def _column_line(name: str, settings: dict[str, Any]) -> str:
    fields = ", ".join(f"{key}: {_yaml(value)}" for key, value in settings.items())
    return f"    {_yaml(name)}: {{{fields}}}"


def _column_settings(column: Column) -> dict[str, Any]:
    settings: dict[str, Any] = {"kind": "category" if column.levels else "number", "label": column.label}
    if not column.levels:
        settings["unit"] = column.unit
    elif not column.pooled:  # a list would turn the rare levels into missing values
        is_named = column.levels != column.level_names
        settings["levels"] = column.listed_levels if is_named else column.levels
    for key in ("missing", "range", "modifiable"):
        if value := getattr(column, key):
            settings[key] = value
    return settings

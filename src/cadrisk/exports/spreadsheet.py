"""A workbook whose live formulas score one patient in each row."""

import logging
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from xlsxwriter import Workbook

from cadrisk.equation.derive import equation_of
from cadrisk.equation.equation import Equation, NoEquation
from cadrisk.equation.tables import meaning
from cadrisk.equation.telling import reading_terms, risk_names, to_the_risk
from cadrisk.errors import UserError, listing
from cadrisk.exports.excel_formulas import number
from cadrisk.exports.excel_inputs import PATIENTS, read_inputs, validation
from cadrisk.exports.excel_risks import risks_of, sums_of
from cadrisk.exports.excel_sheets import Constants, Working, write_empty_result
from cadrisk.model.fitted import Chain
from cadrisk.stats.metrics import find_metric
from cadrisk.store.models import SavedModel, open_model
from cadrisk.store.runs import Run
from cadrisk.words import with_interval

log = logging.getLogger("cadrisk")

_FIRST_PREDICTOR = 4  # after the patient, the risk, the call and the flags
_MOST_ROWS = 1000
_FEWEST_ROWS = 200
_MOST_FORMULAS = 40_000  # keeps a wide model quick to write and to open
_MOST_COLUMNS = 16_384  # Excel's limits
_LONGEST_FORMULA = 8_000
_METRICS = ("roc_auc", "calibration_slope", "observed_expected", "quadratic_kappa", "roc_auc_grade_1")
_CHARACTERS_IN_A_LINE = 105


def default_model(run: Run) -> SavedModel:
    """The run's first model that has an equation, or else its first."""
    first = open_model(run)
    if _has_equation(first):
        return first
    for saved in _with_equations(run, but=first):
        log.info("%s has no equation, so the spreadsheet holds %s.", first.label, saved.label)
        return saved
    return first


def write(run: Run, saved: SavedModel, path: Path) -> None:
    """Write the workbook of one of a run's models straight into `path`."""
    try:
        equation = equation_of(saved.model, saved.columns, saved.synthetic)
    except NoEquation as reason:
        others = [other.name for other in _with_equations(run, but=saved)]
        remedy = (
            f"Choose from {listing(others)} with --model." if others else "Add logistic to the run's models."
        )
        raise UserError(
            f"{saved.label} ('{saved.name}') has no spreadsheet, because {reason}. {remedy}"
        ) from None
    if not equation.effects:
        raise UserError(f"{saved.label} gives everyone the same risk, so it needs no spreadsheet.")

    with path.open("wb") as file, Workbook(file, {"in_memory": True}) as book:
        patients = book.add_worksheet(PATIENTS)
        about = Constants(book, "About")
        numbers = Constants(book, "Equation")
        lists = Constants(book, "Lists")
        working = Working()
        results = _results(saved, equation, working, numbers, lists)
        too_long = any(len(formula) > _LONGEST_FORMULA for _, formula in working.columns)
        if too_long or len(working.columns) >= _MOST_COLUMNS:
            raise UserError(f"{saved.label} is too large for a spreadsheet. Use cadrisk predict.")
        rows = max(_FEWEST_ROWS, min(_MOST_ROWS, _MOST_FORMULAS // len(working.columns) // 100 * 100))
        working.write(book, rows)
        _write_patients(book, patients, equation, results, lists, rows)
        _write_about(book, about, run, saved, equation, rows)
        on_the_left = book.add_format({"align": "left"})
        numbers.sheet.set_column(0, 0, 50, on_the_left)
        numbers.sheet.set_column(1, len(equation.intercepts) + 1, 22, on_the_left)
        lists.sheet.set_column(0, 2, 24)


def _has_equation(saved: SavedModel) -> bool:
    try:
        equation_of(saved.model, saved.columns, saved.synthetic)
    except NoEquation:
        return False
    return True


def _with_equations(run: Run, *, but: SavedModel) -> Iterator[SavedModel]:
    for name in run.manifest["saved_models"]:
        if name == but.name:
            continue
        try:
            saved = open_model(run, name)
        except UserError:  # a model that will not load is no alternative
            continue
        if _has_equation(saved):
            yield saved


def _results(
    saved: SavedModel, equation: Equation, working: Working, numbers: Constants, lists: Constants
) -> dict[str, str]:
    """The formula of each column that `predict` would add, for the patients' sheet."""
    inputs = read_inputs(equation, working, lists, first_column=_FIRST_PREDICTOR)
    working.only_if(inputs.usable)
    sums = sums_of(equation, inputs.values, working, numbers)
    risks = risks_of(equation, sums, working, numbers)
    more = {}
    if points := _total_points(saved, equation, sums[0]):
        more["points"] = working.add("Points", points)
    grades = {}
    if equation.decision.threshold is None:
        for grade, (this, next_one) in enumerate(pairwise(["1", *risks, "0"])):
            grades[f"p_grade_{grade}"] = working.add(f"Grade {grade}", f"{this}-{next_one}")
        first, *_, last = grades.values()
        call = f"MATCH(MAX({first}:{last}),{first}:{last},0)-1"
    else:
        numbers.heading("Threshold")
        call = f"IF({risks[0]}>={numbers.cell(numbers.add([equation.decision.threshold]), 0)},1,0)"
    cells = {"risk": risks[0], "call": working.add("Call", call), "flags": inputs.flags, **more, **grades}
    return {name: working.from_outside(cell) for name, cell in cells.items()}


def _total_points(saved: SavedModel, equation: Equation, total: str) -> str | None:
    """A points model's sum is a straight line in its total."""
    body = saved.model.body
    if not (equation.is_points and isinstance(body, Chain)):
        return None
    points = body.prepare(saved.synthetic).sum(axis=1)
    sums = equation.sums(saved.synthetic)[:, 0]
    if not np.ptp(sums):
        return None
    slope, intercept = np.polyfit(sums, points, 1)
    return f"ROUND({number(intercept)}+{number(slope)}*{total},0)"


def _write_patients(
    book: Any, sheet: Any, equation: Equation, results: dict[str, str], lists: Constants, rows: int
) -> None:
    heading = book.add_format({"bold": True, "bottom": 1, "align": "center"})
    as_number = book.add_format({"align": "center"})
    as_text = book.add_format({"align": "center", "num_format": "@"})  # or the level 1-2 would become a date
    computed = {"bg_color": "#EEF3F7"}
    whole = book.add_format(computed | {"align": "center"})
    styles = {
        "call": whole,
        "points": whole,
        "flags": book.add_format(computed | {"font_color": "#A33F00"}),
    }
    percent = book.add_format(computed | {"num_format": "0.0%", "bold": True, "align": "center"})

    sheet.write_string(0, 0, "patient", heading)
    sheet.set_column(0, 0, 12, as_text)
    for column, position in enumerate(equation.positions, _FIRST_PREDICTOR):
        predictor = equation.columns[position]
        width = max(len(text) for text in [predictor.name, *predictor.level_names])
        sheet.write_string(0, column, predictor.name, heading)
        sheet.set_column(
            column, column, min(max(width + 3, 9), 30), as_text if predictor.levels else as_number
        )
        sheet.data_validation(1, column, rows, column, validation(predictor, lists))
    for column, (name, formula) in enumerate(results.items(), 1):
        if column >= _FIRST_PREDICTOR:
            column += len(equation.positions)
        sheet.write_string(0, column, name, heading)
        sheet.set_column(column, column, 34 if name == "flags" else 11)
        for row in range(1, rows + 1):
            write_empty_result(sheet, row, column, formula, styles.get(name, percent))
    sheet.write_string(rows + 1, _FIRST_PREDICTOR - 1, "Rows from here on are not scored.")
    sheet.freeze_panes(1, 2)


def _write_about(
    book: Any, about: Constants, run: Run, saved: SavedModel, equation: Equation, rows: int
) -> None:
    wrapped = book.add_format({"text_wrap": True, "valign": "top", "align": "left"})
    about.sheet.set_column(0, 0, 26)
    about.sheet.set_column(1, 1, _CHARACTERS_IN_A_LINE)

    def say(topic: str, text: str) -> None:
        lines = 1 + len(text) // _CHARACTERS_IN_A_LINE
        about.sheet.set_row(about.add([topic, text], wrapped), 15 * lines)

    data = run.manifest["data"]
    about.heading(risk_names(saved.outcome)[0], saved.label)
    say(
        "Caution",
        "This is research, not a medical device. The risks hold only for patients like the cohort's.",
    )
    say("Built on", f"{data['title']}, {data['rows']:,} rows")
    for row in run.metrics.itertuples():
        if row.model == saved.name and row.metric in _METRICS:
            estimate = with_interval([row.estimate, row.low, row.high])
            say(find_metric(row.metric).label, f"{estimate}, in patients that the model had not seen")
    say(
        "How to use it",
        f"On the sheet {PATIENTS}, type or paste the values of one patient in each row, for up to {rows:,}. "
        "Leave a cell empty if it was not measured. An empty row gets no risk, and nor does a row with an "
        "unknown level, text in the place of a number, or an implausible value: the column flags says which.",
    )
    say("The call", "; ".join(f"{code} = {name}" for code, name in enumerate(saved.outcome.names)))
    say("The equation", " ".join([*reading_terms([equation]), *to_the_risk(equation)]))
    about.heading("Column", "Meaning")
    for position in equation.positions:
        say(equation.columns[position].name, meaning(equation.columns[position]))

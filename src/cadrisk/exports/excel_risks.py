"""An equation as live formulas, from the values of a row to its risks."""

from collections.abc import Sequence

from cadrisk.arrays import Array
from cadrisk.equation.equation import Equation
from cadrisk.equation.links import Link, LogOdds, Multinomial, Score
from cadrisk.equation.naming import quantity_text, term_text
from cadrisk.equation.over_time import ByPeriod, Hazards
from cadrisk.equation.tables import fill_text, sum_names
from cadrisk.equation.terms import Effect, Level, Quantity
from cadrisk.exports.excel_formulas import number, translate
from cadrisk.exports.excel_sheets import Constants, Working
from cadrisk.model.links import EDGES

_LARGEST_EXPONENT = 700  # beyond it EXP overflows
_LARGEST_LOG_RATIO = 50  # as in the model itself


def risks_of(equation: Equation, sums: list[str], working: Working, numbers: Constants) -> list[str]:
    """The cell of each question's risk. `numbers` gets the constants that they need."""
    formulas = _through_link(equation.link, sums, working, numbers)
    decision = equation.decision
    if decision.calibration != "none":
        outputs = _never_rising("Before recalibration", formulas, working)
        if not isinstance(equation.link, Score):
            outputs = [working.add("Its log-odds", _logit(output)) for output in outputs]
        recalibrate = _platt if decision.calibration == "platt" else _isotonic
        formulas = [
            recalibrate(*pair, working, numbers) for pair in zip(outputs, decision.curves, strict=True)
        ]
    return _never_rising("Risk", formulas, working)


def sums_of(
    equation: Equation, values: dict[Quantity, str], working: Working, numbers: Constants
) -> list[str]:
    """The cell of each sum. `numbers` gets the coefficients."""
    numbers.heading("Term", *sum_names(equation, "coefficient"), "level number")
    intercept_row = numbers.add(["1", *equation.intercepts])
    term_rows = [_write_terms(equation, effect, numbers) for effect in equation.effects]
    numbers.heading("If this is missing", *sum_names(equation, "add"), "and use")
    missing_rows = []
    for effect in equation.effects:
        fill = fill_text(effect, equation.column_of(effect.quantity))
        missing_rows.append(
            numbers.add([quantity_text(effect.quantity, equation.columns), *effect.if_missing, fill])
        )

    sums = []
    for column, name in enumerate(sum_names(equation, "sum"), 1):
        parts = []
        for effect, rows, missing_row in zip(equation.effects, term_rows, missing_rows, strict=True):
            value = values[effect.quantity]
            filled = f"IF(ISNUMBER({value}),{value},{number(effect.fill)})"
            added = [f"IF(ISNUMBER({value}),0,{numbers.cell(missing_row, column)})"]
            if effect.terms and isinstance(effect.terms[0], Level):
                codes = numbers.cells(rows, len(equation.intercepts) + 1)
                added.append(f"SUMIF({codes},{filled},{numbers.cells(rows, column)})")
            else:
                for term, row in zip(effect.terms, rows, strict=True):
                    added.append(f"{numbers.cell(row, column)}*{translate(term.formula('x0'), {0: filled})}")
            parts.append(working.add(f"{equation.column_of(effect.quantity).name} adds", "+".join(added)))
        sums.append(working.add(name, f"{numbers.cell(intercept_row, column)}+SUM({parts[0]}:{parts[-1]})"))
    return sums


def _write_terms(equation: Equation, effect: Effect, numbers: Constants) -> list[int]:
    rows = []
    for term, coefficients in zip(effect.terms, effect.coefficients, strict=True):
        code = [term.code] if isinstance(term, Level) else []
        rows.append(numbers.add([term_text(term, effect.quantity, equation.columns), *coefficients, *code]))
    return rows


def _through_link(link: Link, sums: list[str], working: Working, numbers: Constants) -> list[str]:
    match link:
        case LogOdds(offsets) if offsets.any():
            numbers.heading("Grade", "add")
            rows = [numbers.add(pair) for pair in enumerate(offsets, 1)]
            return [_expit(f"{sums[0]}+{numbers.cell(row, 1)}") for row in rows]
        case LogOdds(offsets):
            return [_expit(sums[question % len(sums)]) for question in range(len(offsets))]
        case Multinomial():
            shares = _softmax(sums, working)
            return ["+".join(shares[grade:]) for grade in range(1, len(shares))]
        case Hazards(hazards):
            return [_by_hazards(hazards, sums, working, numbers)]
        case ByPeriod(offsets):
            return [_by_periods(offsets, sums, working, numbers)]
    return sums


def _by_hazards(hazards: Array, sums: list[str], working: Working, numbers: Constants) -> str:
    ratios = [
        working.add("Hazard ratio", f"EXP(MEDIAN({one},-{_LARGEST_LOG_RATIO},{_LARGEST_LOG_RATIO}))")
        for one in sums
    ]
    if len(sums) == 1:
        numbers.heading("Cumulative hazard at the horizon")
        return f"1-EXP(-{numbers.cell(numbers.add([hazards.sum()]), 0)}*{ratios[0]})"
    numbers.heading("Step to the horizon", "hazard_event", "hazard_competing")
    risk = "0"
    event_free = "1"
    for step, of_causes in enumerate(hazards.T, 1):
        row = numbers.add([step, *of_causes])
        of_event, of_competing = (
            f"{numbers.cell(row, cause)}*{ratio}" for cause, ratio in enumerate(ratios, 1)
        )
        of_both = f"({of_event}+{of_competing})"
        gained = f"IF({of_both}=0,0,{event_free}*(1-EXP(-{of_both}))*{of_event}/{of_both})"
        risk = working.add(f"Risk after step {step}", f"{risk}+{gained}")
        event_free = working.add(f"Free after step {step}", f"{event_free}*EXP(-{of_both})")
    return risk


def _by_periods(offsets: Array, sums: list[str], working: Working, numbers: Constants) -> str:
    numbers.heading("Period", *["add_event", "add_competing"][: len(sums)])
    risk = "0"
    event_free = "1"
    for period, of_causes in enumerate(offsets, 1):
        row = numbers.add([period, *of_causes])
        log_odds = [f"{one}+{numbers.cell(row, cause)}" for cause, one in enumerate(sums, 1)]
        stays, event, *_ = _softmax(log_odds, working)
        risk = working.add(f"Risk after period {period}", f"{risk}+{event_free}*{event}")
        event_free = working.add(f"Free after period {period}", f"{event_free}*{stays}")
    return risk


def _softmax(sums: Sequence[str], working: Working) -> list[str]:
    """The probability of the reference class, and of each class that has a sum."""
    largest = working.add("Largest sum", f"MAX(0,{','.join(sums)})")
    odds = [working.add("Odds", f"EXP(MAX({one}-{largest},-{_LARGEST_EXPONENT}))") for one in ["0", *sums]]
    return [f"({one}/SUM({odds[0]}:{odds[-1]}))" for one in odds]


def _never_rising(heading: str, formulas: Sequence[str], working: Working) -> list[str]:
    cells = [working.add(heading, formulas[0])]
    for grade, formula in enumerate(formulas[1:], 2):
        cells.append(working.add(f"{heading}, grade {grade} or worse", f"MIN({cells[-1]},{formula})"))
    return cells


def _expit(log_odds: str) -> str:
    return f"1/(1+EXP(MIN(-({log_odds}),{_LARGEST_EXPONENT})))"


def _logit(risk: str) -> str:
    edge = number(EDGES["log_odds"])
    return f"LN(MAX({risk},{edge})/MAX(1-{risk},{edge}))"


def _platt(x: str, curve: Array, working: Working, numbers: Constants) -> str:
    numbers.heading("Recalibration: intercept", "slope")
    row = numbers.add(curve)
    return _expit(f"{numbers.cell(row, 0)}+{numbers.cell(row, 1)}*{x}")


def _isotonic(x: str, curve: Array, working: Working, numbers: Constants) -> str:
    numbers.heading("Recalibration: input", "risk")
    rows = [numbers.add(pair) for pair in zip(*curve, strict=True)]
    inputs = numbers.cells(rows, 0)
    risks = numbers.cells(rows, 1)
    if len(rows) == 1:
        return risks
    within = working.add("Within the table", f"MEDIAN({x},MIN({inputs}),MAX({inputs}))")
    row = working.add("Its row", f"MIN(MATCH({within},{inputs},1),{len(rows) - 1})")
    rise = f"(INDEX({risks},{row}+1)-INDEX({risks},{row}))/(INDEX({inputs},{row}+1)-INDEX({inputs},{row}))"
    return f"INDEX({risks},{row})+({within}-INDEX({inputs},{row}))*{rise}"

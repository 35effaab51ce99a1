"""What can be wrong with a cell, in the words of a finding and of a row's flag."""

from typing import Literal, NamedTuple

from cadrisk.arrays import Array
from cadrisk.errors import counted
from cadrisk.findings import Finding, column_override
from cadrisk.reading.table import Table

# For each code of TROUBLE that applies to a column, which rows have it.
Troubles = dict[str, Array]


class Wording(NamedTuple):
    flag: str
    finding: str


TROUBLE = {
    "unseen_level": Wording("unseen level, read as missing", "none of its known levels, and read as missing"),
    "levels_pooled": Wording(
        "rare or unseen level, scored as the rare levels in training",
        "a level that too few patients had to be named, and read as one level with all such",
    ),
    "blank_as_no": Wording("blank, read as no as in training", "blank, and read as no as in training"),
    "not_a_number": Wording("not a number, read as missing", "not a number, and read as missing"),
    "implausible_value": Wording(
        "outside the plausible range, read as missing", "outside its plausible range, and read as missing"
    ),
    "negative_code": Wording(
        "never negative in training, read as missing",
        "a negative whole number, although it never was negative in training, and read as missing",
    ),
    "other_unit": Wording(
        "in another unit, read as missing", "in another unit than in training, and read as missing"
    ),
    "unknown_unit": Wording(
        "has a unit, which training did not state",
        "written with a unit, which cannot be compared because training stated none",
    ),
    "limit_value": Wording("a limit, read as that limit", "a limit, and read as that limit"),
    "far_outside": Wording(
        "far outside the training range", "far outside the training range, and may be in another unit"
    ),
    "missing_code": Wording(
        "a code for 'not measured', read as missing", "a code for 'not measured', and read as missing"
    ),
}


def trouble_findings(
    table: Table, name: str, troubles: Troubles, *, codes_guessed: bool = False
) -> list[Finding]:
    """One finding for each kind of trouble in column `name`.

    `codes_guessed` says that the codes for missing values came from the cells and not from the user.
    """
    findings = []
    for code, rows in troubles.items():
        if not rows.any():
            continue
        severity: Literal["info", "warning"] = "warning"
        message = (
            f"In {counted(rows.sum(), 'row')}, '{name}' is {TROUBLE[code].finding}. "
            f"The first is on line {table.lines[rows][0]}."
        )
        if code == "missing_code" and codes_guessed:
            message += f" If that is a real value, set {column_override(name, 'missing=[]')}."
        elif code == "missing_code":
            severity = "info"
        findings.append(Finding(code, severity, name, message, table.quote(name, rows)))
    return findings

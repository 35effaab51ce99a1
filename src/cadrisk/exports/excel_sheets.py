"""Two kinds of sheet: constants, filled from the top down, and the same formulas in each row."""

from collections.abc import Iterable, Sequence
from typing import Any

from xlsxwriter.utility import xl_col_to_name, xl_range_abs

ROW = "{row}"  # in a formula, the number of the row that it stands in


class Constants:
    def __init__(self, book: Any, name: str) -> None:
        self.sheet = book.add_worksheet(name)
        self.next_row = 0
        self._heading = book.add_format({"bold": True, "bottom": 1})

    def heading(self, *cells: str) -> None:
        if self.next_row:
            self.next_row += 1
        self.add(cells, self._heading)

    def add(self, cells: Iterable[str | float], style: Any = None) -> int:
        """Write a row, in which text stays text, and return its position."""
        for column, cell in enumerate(cells):
            write = self.sheet.write_string if isinstance(cell, str) else self.sheet.write_number
            write(self.next_row, column, cell, style)
        self.next_row += 1
        return self.next_row - 1

    def cell(self, row: int, column: int) -> str:
        return self.cells([row], column)

    def cells(self, rows: Sequence[int], column: int, last_column: int | None = None) -> str:
        return f"{self.sheet.name}!{xl_range_abs(rows[0], column, rows[-1], last_column or column)}"


class Working:
    """Columns of formulas. Row n works on row n of the patients, and its first cell holds that number."""

    NAME = "Working"
    OWN_ROW = f"$A{ROW}"

    def __init__(self) -> None:
        self.columns: list[tuple[str, str]] = []
        self._condition = ""

    def only_if(self, cell: str) -> None:
        """The columns from here on stay empty in a row where `cell` is."""
        self._condition = cell

    def add(self, heading: str, formula: str) -> str:
        """Returns the new cell, for use in later formulas."""
        if self._condition:
            formula = f'IF({self._condition}="","",{formula})'
        self.columns.append((heading, formula))
        return f"${xl_col_to_name(len(self.columns))}{ROW}"

    def from_outside(self, cell: str) -> str:
        """A formula for the patients' sheet. It survives sorting, cutting and deleting rows there."""
        column = cell.removesuffix(ROW)
        value = f"INDEX({self.NAME}!{column}:{column},ROW())"
        return f'IF(ISBLANK({value}),"",{value})'

    def write(self, book: Any, rows: int) -> None:
        sheet = book.add_worksheet(self.NAME)
        heading_style = book.add_format({"bold": True, "bottom": 1, "text_wrap": True})
        for column, heading in enumerate(["Row", *(heading for heading, _ in self.columns)]):
            sheet.write_string(0, column, heading, heading_style)
        for row in range(1, rows + 1):
            sheet.write_number(row, 0, row + 1)
            for column, (_, formula) in enumerate(self.columns, 1):
                write_empty_result(sheet, row, column, formula.replace(ROW, str(row + 1)))
        sheet.set_column(1, len(self.columns), 14)
        sheet.freeze_panes(1, 1)


def write_empty_result(sheet: Any, row: int, column: int, formula: str, style: Any = None) -> None:
    """A formula with the result that it has in an empty row. Otherwise a viewer would show a risk of 0."""
    sheet.write_formula(row, column, formula, style, "")

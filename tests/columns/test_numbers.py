import pandas as pd
import pytest

from cadrisk.reading.numbers import read_numbers
from cadrisk.reading.table import from_frame


def numbers(cells, other="1"):
    return read_numbers(from_frame(pd.DataFrame({"x": cells, "other": other})), "x")


@pytest.mark.parametrize(
    ("cells", "other", "expected"),
    [
        (["1,5", "2.5", "−3", "１２"], "1", [1.5, 2.5, -3, 12]),
        (["1,234", "0,5"], "1", [1.234, 0.5]),
        (["1,234", "1,234.5"], "1", [1234, 1234.5]),
        (["7.700", "12.500"], "0,5", [7700, 12500]),
        (["7,700", "980"], "0.5", [7700, 980]),
        (["1.015", "1.020"], "1", [1.015, 1.02]),
        (["1 234", "1'234", "1.234.567", "1e3"], "1", [1234, 1234, 1234567, 1000]),
        (["<5", ">=90", "3+", "(2.5)"], "1", [5, 90, 3, -2.5]),
        (["45%", "50 %", "55"], "1", [45, 50, 55]),
        (["120 mm Hg", "130mmHg"], "1", [120, 130]),
    ],
)
def test_numbers_as_written(cells, other, expected):
    read = numbers(cells, other)
    assert read.values.tolist() == expected and not read.ambiguous.any()


@pytest.mark.parametrize("cells", [["1,234", "7"], ["1.250", "980"]])
def test_a_fraction_or_thousands_is_never_guessed(cells):
    assert numbers(cells).ambiguous.tolist() == [True, False]

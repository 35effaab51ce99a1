"""How cells are compared: spelling, missing values, and the words for yes, no and sex."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

MISSING = frozenset(
    {"", "?", "??", ".", "-", "--", "–", "—", "na", "n/a", "n.a", "nan", "<na>", "nat", "null", "missing"}
    | {"#n/a", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"}
)
_YES = ("yes", "y", "true", "t", "1", "+", "positive", "pos", "present", "ja", "oui", "si", "sí", "是")
_NO = ("no", "n", "false", "f", "0", "-", "negative", "neg", "absent", "nein", "non", "否")
YES_NO = dict.fromkeys(_YES, "yes") | dict.fromkeys(_NO, "no")
SEX = dict.fromkeys(("male", "m", "man"), "male") | dict.fromkeys(("female", "f", "woman"), "female")
_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")


def spelling(cell: Any) -> str:
    """A cell as tidy text."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return " ".join(unicodedata.normalize("NFC", str(cell)).replace("\0", "").split())


def fold(cell: Any) -> str:
    """A cell without the differences that carry no meaning: case, spacing, a full stop, 1 against 1.0."""
    text = unicodedata.normalize("NFKC", spelling(cell)).casefold().replace("’", "'").replace("−", "-")
    if text[-2:-1].isalpha():
        text = text.removesuffix(".")
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def name_key(name: Any) -> str:
    """`Resting BP`, `resting_bp` and `resting.bp` name the same column."""
    return re.sub(r"[\s_.]+", "", fold(name)) or fold(name)


def words(name: str) -> str:
    """A column's name as lower-case words: `patientID` gives `patient id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def unit_key(unit: str) -> str:
    """`mm Hg` and `mmHg` are the same unit, as are `µg/L` and `ug/l`, and `year` and `years`."""
    key = fold(unit).replace(" ", "").replace("μ", "u")
    return re.sub(r"(?<=[a-z]{3})s$", "", key)


def _missing_among(folded: Iterable[str]) -> frozenset[str]:
    """The words for a missing value. Beside a plus, a dash is a minus."""
    return MISSING - {"-"} if "+" in folded else MISSING


def synonyms(folded: Iterable[str]) -> dict[str, str]:
    """The spellings to unite in a column that holds both sexes, or both yes and no."""
    texts = set(folded)
    missing = _missing_among(texts)
    texts -= missing
    for family in (SEX, YES_NO):
        others = texts - family.keys()
        has_both = len({family[text] for text in texts - others}) == 2
        if has_both and len(others) <= 1 and not any(text[-1].isdigit() for text in others):
            return {text: meaning for text, meaning in family.items() if text not in missing}
    return {}


def level_keys(cells: Iterable[Any], like: Iterable[Any] | None = None) -> list[str | None]:
    """Each cell's level, or None if it is missing. `like` gives the levels, where they are known."""
    folded = [fold(cell) for cell in cells]
    missing = _missing_among(folded)
    united = synonyms(folded if like is None else map(fold, like))
    if "yes" in united and "-" not in missing:
        united["-"] = "no"
    return [united.get(text) or (None if text in missing else text) for text in folded]


def natural(text: str) -> list[tuple[int, str]]:
    """A sort key that puts 2 before 10."""
    return [(int(digits or -1), other) for digits, other in re.findall(r"(\d{1,18})|(\D+)", text)]

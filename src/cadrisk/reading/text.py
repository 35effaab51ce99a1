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
    text = text.removesuffix(".") if text[-2:-1].isalpha() else text
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def name_key(name: Any) -> str:
    """`Resting BP`, `resting_bp` and `resting.bp` name the same column."""
    return re.sub(r"[\s_.]+", "", fold(name)) or fold(name)


def words(name: str) -> str:
    """A column's name as lower-case words: `patientID` gives `patient id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def synonyms(folded: Iterable[str]) -> dict[str, str]:
    """The spellings to unite in a column that holds both sexes, or both yes and no."""
    seen = set(folded)
    seen -= MISSING - {"-"} if "+" in seen else MISSING
    for family in (SEX, YES_NO):
        others = seen - family.keys()
        both = len({family[word] for word in seen - others}) == 2
        if both and len(others) <= 1 and not any(word[-1].isdigit() for word in others):
            return {word: meaning for word, meaning in family.items() if word != "-" or "+" in seen}
    return {}


def level_keys(cells: Iterable[Any], like: Iterable[Any] | None = None) -> list[str | None]:
    """Each cell's level, or None if it is missing. `like` gives the levels, where they are known."""
    folded = [fold(cell) for cell in cells]
    united = synonyms(folded if like is None else map(fold, like))
    if "yes" in united and "+" in folded:
        united["-"] = "no"
    return [united.get(text) or (None if text in MISSING else text) for text in folded]


def natural(text: str) -> list[tuple[int, str]]:
    """A sort key that puts 2 before 10."""
    return [(int(digits or -1), other) for digits, other in re.findall(r"(\d{1,18})|(\D+)", text)]

"""Guessing `dataset.pretest` from the names and levels of a table's columns, for the user to review."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cadrisk.columns.column import Column
from cadrisk.reading.text import SEX, fold, words

_NUMBERS = {
    "age": r"age( .*)?|patient age|alter|edad|et[aà]|[aâ]ge",
    "calcium": r"(.* )?(cacs?|agatston|calcium score)( .*)?",
}
_SEX_NAME = r"(.* )?(sex|gender|geschlecht|sexe|sexo|sesso)( .*)?"
_PAIN_NAME = r"(.* )?(cp|pain|chestpain\w*|angina|symptoms?)( .*)?"
_PAINS = {
    "typical": r"(?!.*\b(non|not)\b)(.* )?(typical|ta)( .*)?",
    "atypical": r"(.* )?(atypical|ata|non ?typical)( .*)?",
    "non_anginal": r"(.* )?(non ?(anginal?|specific|cardiac)|nap)( .*)?",
}
_FAMILY = r"(.* )?(fh|fhx|famhist\w*|family)( .*)?"
# What a column is called that says yes or no to an input.
_YES_NO = {
    "male": r"(is |sex )?(male|man)",
    **_PAINS,
    "dyspnoea": r"(.* )?(dyspno?ea|breathless\w*|sob|shortness of breath)( .*)?",
    "diabetes": r"(.* )?(diabet\w*|dm|t2dm?)( .*)?",
    "hypertension": r"(?!.*pulmonary)(.* )?(hypertensi\w*|htn|hta)( .*)?",
    "dyslipidaemia": r"(.* )?(dlp|hld|(dys|hyper)(lipid|cholesterol)\w*)( .*)?",
    "smoking": r"(?!.*\b(non|never|passive)\b)(.* )?(\w*smok\w*|tobacco)( .*)?",
    "family_history": _FAMILY,
}
_HAS_SMOKED = r"(?!.*\b(non|never|no|not)\b)(.* )?(current|former|ex|past|previous|smoker|smokes|yes)( .*)?"


@dataclass(frozen=True)
class Guess:
    source: str | dict[str, list[str]]
    doubt: str = ""  # what the user has to check, if anything
    remark: str = ""  # about a guess that can be used as it is


def guess_inputs(columns: Sequence[Column]) -> dict[str, Guess]:
    """The inputs of the published scores that some `columns` seem to hold."""
    guesses: dict[str, Guess] = {}
    for name, pattern in _NUMBERS.items():
        numbers = [column.name for column in columns if not column.levels and _is_named(column, pattern)]
        if numbers:
            guesses[name] = Guess(numbers[0], "other columns are named alike" if numbers[1:] else "")
    for column in columns:
        for name, guess in _in_levels(column).items():
            if name not in guesses or (guesses[name].doubt and not guess.doubt):
                guesses[name] = guess
    for name in _YES_NO:
        if flagged := _in_yes_no_columns(name, columns):
            guesses[name] = flagged
    return guesses


def _is_named(column: Column, pattern: str) -> bool:
    return any(re.fullmatch(pattern, words(text)) for text in (column.name, column.label))


def _levels_like(column: Column, pattern: str) -> list[str]:
    return [name for name in column.listed_levels.values() if re.fullmatch(pattern, words(name))]


def _in_yes_no_columns(name: str, columns: Sequence[Column]) -> Guess | None:
    named = [column for column in columns if column.levels and _is_named(column, _YES_NO[name])]
    if name != "family_history":
        named = [column for column in named if not _is_named(column, _FAMILY)]
    if plain := {column.name: [column.level_names[1]] for column in named if column.is_yes_no}:
        is_clear = len(plain) == 1 or name == "smoking"  # current and former smokers both count
        return Guess(plain, "" if is_clear else "any of these columns counts")
    for column in named:
        if name == "smoking" and (levels := _levels_like(column, _HAS_SMOKED)):
            return Guess({column.name: levels})
        if name not in _PAINS:
            return Guess({column.name: []}, "which levels mean yes?")
    return None


def _in_levels(column: Column) -> dict[str, Guess]:
    """The inputs that are levels of one column: the sex, or the kinds of chest pain."""
    levels = list(column.listed_levels.values())
    sexes = {level: SEX.get(fold(level)) for level in levels}
    men = [level for level, sex in sexes.items() if sex == "male"]
    if men and ("female" in sexes.values() or (len(levels) == 2 and _is_named(column, _SEX_NAME))):
        return {"male": Guess({column.name: men})}
    if _is_named(column, _SEX_NAME):
        return {"male": Guess({column.name: men}, "which level means male?")}
    pains = {name: _levels_like(column, pattern) for name, pattern in _PAINS.items()}
    if pains["typical"] and pains["atypical"]:
        guesses = {name: Guess({column.name: named}) for name, named in pains.items() if named}
        if set(levels).difference(*pains.values()):
            remark = "the column has other levels too, which count as no angina"
            guesses["typical"] = Guess({column.name: pains["typical"]}, remark=remark)
        return guesses
    is_coded = len(levels) > 2 or bool(column.codes)
    if is_coded and _is_named(column, _PAIN_NAME):
        return {
            name: Guess({column.name: []}, f"which levels mean {name}?") for name in ("typical", "atypical")
        }
    return {}

"""What a variable's value labels mean: the levels of a category, or remarks on a few of its numbers."""

import re
from typing import Any

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.errors import counted
from cadrisk.findings import Finding, column_override
from cadrisk.reading.text import MISSING, YES_NO, fold, spelling

_SAYS_MISSING = re.compile(
    r"\b(missing|unknown|refused|declined|n/a|(don't|do not) know|no (answer|data|response|information)"
    r"|not (measured|done|known|recorded|available|applicable|asked|assessed|performed|stated|tested))\b"
)
_SAYS_NOTHING = re.compile(r"\b(none|never|nil|normal|absent|non-?\w+|no)\b")
# 98, 999, 99.9, 777, 888 and their like.
_CUSTOMARY_CODE = re.compile(r"9+[6-9]|([5-8])\1{2,}|77|88")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_SCALE_ENDS = (10, 100)
# A variable with this many different values is measured, and not counted or scored.
_MANY_VALUES = 20


def apply_labels(column: pd.Series, labels: dict[Any, str]) -> tuple[pd.Series, list[Finding]]:
    """A `column` as its value `labels` describe it, and what the user should know of that.

    A variable that is mostly labelled becomes an ordered categorical. Any other keeps its numbers, but for
    the labelled codes that stand for no value.
    """
    is_text = pd.api.types.infer_dtype(column) == "string"
    # The labels of Stata's and SAS's missing values are keyed by letters.
    labels = {code: label for code, label in labels.items() if isinstance(code, str) == is_text}
    values = column[column.notna() & (column != "")]
    is_labelled = values.isin(list(labels))
    unlabelled = values[~is_labelled]
    if not labels or (len(values) and not is_labelled.any()):
        return column, []
    if is_text or unlabelled.empty:
        return _as_levels(column, labels, unlabelled), []

    measured = unlabelled.to_numpy(float)
    missing = {code for code, label in labels.items() if _stands_for_no_value(code, label, measured)}
    level_count = len(labels) if is_labelled.mean() > 0.5 else len(labels) - len(missing)
    if level_count > unlabelled.nunique():
        return _as_levels(column, labels, unlabelled), []

    present = set(values[is_labelled])
    findings = []
    if present & missing:
        findings.append(_read_as_missing(column, labels, sorted(present & missing)))
    if present - missing:
        findings.append(_kept(column, labels, sorted(present - missing)))
    return column.mask(column.isin(missing)), findings


def _as_levels(column: pd.Series, labels: dict[Any, str], unlabelled: pd.Series) -> pd.Series:
    """The labels in the order of their codes. A code without a label is its own."""
    names = {
        code: spelling(labels.get(code, "")) or spelling(code) for code in sorted({*labels, *unlabelled})
    }
    if all(_NUMBER.fullmatch(name) for name in names.values()):
        return column.map(names)  # doses or counts, which stay numbers
    levels = pd.CategoricalDtype(list(dict.fromkeys(names.values())), ordered=True)
    return column.map(names).astype(levels)


def _stands_for_no_value(code: float, label: str, measured: Array) -> bool:
    """Tell 888 "Not measured" from 90 "90 or older", 0 "none" and 10 "worst", by the label or the values."""
    number = re.escape(spelling(code))
    text = re.sub(rf"^{number} ?[.:=)] ", "", fold(label))
    if text in MISSING or _SAYS_MISSING.search(text):
        return True
    lowest = measured.min()
    highest = measured.max()
    is_far = max(lowest - code, code - highest) > max(highest - lowest, 1)
    if re.search(rf"(?<!\d){number}(?!\d)", text) and not is_far:
        return False
    if code < 0:
        return bool(lowest >= 0 or is_far)
    if code == 0:
        if _SAYS_NOTHING.search(text) or YES_NO.get(text) == "no" or len(np.unique(measured)) < _MANY_VALUES:
            return False
        return bool(lowest > np.ptp(np.percentile(measured, [25, 75])))
    if code in (8, 9):
        return bool(code > highest + 1)
    is_customary = _CUSTOMARY_CODE.fullmatch(spelling(code).replace(".", ""))
    return bool(is_customary or (is_far and code > _SCALE_ENDS[0] and code not in _SCALE_ENDS))


def _read_as_missing(column: pd.Series, labels: dict[Any, str], codes: list[Any]) -> Finding:
    cells = counted(int(column.isin(codes).sum()), "cell")
    message = (
        f"'{column.name}' has a labelled code among its measurements in {cells}, read as missing. "
        "If that is a true value, remove its label."
    )
    return Finding("labelled_missing", "warning", str(column.name), message, _quoted(labels, codes))


def _kept(column: pd.Series, labels: dict[Any, str], codes: list[Any]) -> Finding:
    cells = counted(int(column.isin(codes).sum()), "cell")
    message = (
        f"'{column.name}' has a labelled value in {cells}, read as its number, like the end of a scale. "
        f"If it stands for no value, add {column_override(str(column.name), 'missing=[CODE]')}."
    )
    return Finding("labelled_value", "info", str(column.name), message, _quoted(labels, codes))


def _quoted(labels: dict[Any, str], codes: list[Any]) -> tuple[str, ...]:
    return tuple(f"{spelling(code)} = {labels[code]}" for code in codes)

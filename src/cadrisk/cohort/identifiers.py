"""Finding the patient number: a column within whose values other columns stay the same.

The outcome can make a question of a column, but never decides what is done without asking.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.evidence import Values
from cadrisk.cohort.patients import groups_of
from cadrisk.cohort.questions import extended, setting
from cadrisk.cohort.rows import Selection
from cadrisk.cohort.witnesses import Testimony, Witnesses
from cadrisk.columns.roles import identifies_patients
from cadrisk.config.dataset import DatasetConfig
from cadrisk.errors import listing
from cadrisk.findings import Finding
from cadrisk.reading.table import Table

# A column of fewer values is a category, and fewer repeats than this are evidence of nothing.
_FEWEST_PATIENTS = 15
_FEWEST_REPEATS = 12
# Groups of more rows than this may as well be wards or hospitals, and far larger ones are.
_USUAL_VISITS = 20
_MOST_VISITS = 200
# A measurement's repeats vary at least as a Poisson count does. Scheduled visits vary clearly less.
_REGULAR = 0.75
_STANDARD_ERRORS = 3.5
_NEARLY_ALL = 0.9
# Hospitals and regions explain less of the outcome's variance than this.
_CLUSTERED = 0.2


@dataclass(frozen=True)
class _Candidate:
    name: str
    groups: Array  # each row's value, numbered from 0, or -1
    is_number: bool
    testimony: Testimony

    @cached_property
    def sizes(self) -> Array:
        return _sizes(self.groups)

    @property
    def is_regular(self) -> bool:
        repeats = self.sizes - 1
        dispersion = repeats.var() / repeats.mean()
        standard_error = np.sqrt(2 / len(repeats))
        return bool(dispersion <= min(_REGULAR, 1 - _STANDARD_ERRORS * standard_error))

    @property
    def has_few_visits(self) -> bool:
        return bool(self.sizes.mean() <= _USUAL_VISITS)

    @property
    def is_plain(self) -> bool:
        return self.testimony.independent and self.has_few_visits

    def is_doubtful(self, sick: Array) -> bool:
        """Weak evidence is worth a question only if the column could give the outcome or a name away."""
        if self.has_few_visits:
            return bool(self.testimony.names) or (self.is_regular and self._shares_outcome(sick))
        return self.testimony.independent and (not self.is_number or self._shares_outcome(sick))

    def _shares_outcome(self, sick: Array) -> bool:
        known = self.groups >= 0
        rates = pd.Series(sick[known]).groupby(self.groups[known]).transform("mean")
        repeats = known.sum() - len(self.sizes)
        within = np.square(sick[known] - rates).sum() / repeats
        least = max(_CLUSTERED, _STANDARD_ERRORS / np.sqrt(repeats))
        return bool(within < (1 - least) * sick[known].var())

    @property
    def evidence(self) -> str:
        often = f"{len(self.sizes):,} values in {self.sizes.sum():,} rows"
        if self.testimony.names:
            steady = listing(self.testimony.names, most=4)
            return f"'{self.name}' has {often}, and rows that share one agree in {steady}"
        return f"'{self.name}' has {often}, which repeat more evenly than a measurement's do"


def find_patient_numbers(
    selection: Selection,
    dataset: DatasetConfig,
    values: dict[str, Values],
    roles: dict[str, str],
    kept: set[str],
) -> tuple[list[str], list[Finding]]:
    """The columns that say which rows are one patient, and what was found or must be asked.

    A column that is asked about counts as one meanwhile, so that its text reaches no file.

    Args:
        selection: the rows.
        dataset: their settings.
        values: every column but the outcome.
        roles: why a column is no predictor, going by its name and its cells alone.
        kept: the columns that are predictors for certain.
    """
    table = selection.table
    if dataset.patient_id:
        named = [table.require(dataset.patient_id, "dataset.patient_id")]
    else:
        named = [name for name, role in roles.items() if role == "identifier" and identifies_patients(name)]
    groups = {name: groups_of(table, name) for name in named}
    if not values:
        return named, []
    witnesses = Witnesses(values)
    suspects = {} if dataset.patient_id else _suspects(values, roles, kept)

    # Rows that are linked already prove nothing: a height stays the same over them too.
    linked = np.zeros(len(table), bool)
    for numbers in groups.values():
        linked |= (numbers >= 0) & pd.Series(numbers).duplicated().to_numpy()
    candidates = _candidates(suspects, linked, values, witnesses)

    if plain := [candidate for candidate in candidates if candidate.is_plain]:
        findings = [_as_read(candidate) for candidate in _finest(plain)]
    else:
        doubtful = [candidate for candidate in candidates if candidate.is_doubtful(selection.y > 0)]
        findings = [_question(one, dataset, is_predictor=one.name not in roles) for one in _finest(doubtful)]
        if dataset.blank_id is None:
            findings += _blank_questions(table, witnesses, groups, {} if linked.any() else suspects)
    return list(dict.fromkeys([*named, *(finding.column for finding in findings)])), findings


def _suspects(values: dict[str, Values], roles: dict[str, str], kept: set[str]) -> dict[str, Array]:
    """The columns of whole numbers or text, with each value as its place in their order."""
    suspects = {}
    for name, column in values.items():
        is_other = roles.get(name) in ("centre", "date") or not identifies_patients(name)
        if not (name in kept or is_other or (column.by_row % 1 > 0).any()):
            suspects[name] = pd.factorize(column.by_row, sort=True)[0]
    return suspects


def _sizes(groups: Array) -> Array:
    sizes = np.bincount(groups[groups >= 0])
    return sizes[sizes > 0]


def _candidates(
    suspects: dict[str, Array], linked: Array, values: dict[str, Values], witnesses: Witnesses
) -> list[_Candidate]:
    """The suspects that repeat as a patient number might, each with its witnesses."""
    candidates = []
    for name, numbers in suspects.items():
        groups = np.where(linked, -1, numbers)
        sizes = _sizes(groups)
        repeats = sizes.sum() - len(sizes)
        if len(sizes) >= _FEWEST_PATIENTS and repeats >= _FEWEST_REPEATS and sizes.mean() <= _MOST_VISITS:
            is_number = values[name].is_number
            candidates.append(_Candidate(name, groups, is_number, witnesses.of(groups, ordered=is_number)))
    return candidates


def _finest(candidates: list[_Candidate]) -> list[_Candidate]:
    """A patient's height stays the same too, but some patients share it."""
    most = max((len(candidate.sizes) for candidate in candidates), default=0)
    return [candidate for candidate in candidates if len(candidate.sizes) == most]


def _as_read(candidate: _Candidate) -> Finding:
    message = f"{candidate.evidence}. It is read as the patient number, so it is not a predictor."
    return Finding("identifier", "info", candidate.name, message)


def _question(candidate: _Candidate, dataset: DatasetConfig, *, is_predictor: bool) -> Finding:
    name = candidate.name
    if_not = extended(dataset, "confirm", [name])
    if not is_predictor:
        if_not += f" {extended(dataset, 'drop', [name])}"
    message = (
        f"{candidate.evidence}. If it is the patient number, set {setting('dataset.patient_id', name)}. "
        f"If not, set {if_not}."
    )
    return Finding("patient_unclear", "error", name, message)


def _blank_questions(
    table: Table, witnesses: Witnesses, named: dict[str, Array], suspects: dict[str, Array]
) -> list[Finding]:
    """About a patient number that is written only on each patient's first row, as merged cells are saved."""
    none_filled = all(np.mean(groups < 0) >= 0.5 for groups in named.values())
    for name, groups in (suspects | named).items():
        blank = groups < 0
        if blank.all() or not blank.any():
            continue
        is_doubtful = name in named and none_filled
        evidence = ""
        sizes = _sizes(groups)
        if len(sizes) >= _FEWEST_PATIENTS and np.mean(sizes == 1) >= _NEARLY_ALL:
            testimony = witnesses.of(np.cumsum(~blank) - 1, ordered=True)
            if testimony.independent or (name in named and testimony.names):
                is_doubtful = True
                evidence = f" They agree with the row above in {listing(testimony.names, 4)}."
        if is_doubtful:
            message = (
                f"'{name}' looks like the patient number, but is blank in {blank.sum():,} of {len(blank):,} "
                f"rows, the first on line {table.lines[blank][0]}.{evidence} If a blank means the patient "
                f"above, set {setting('dataset.patient_id', name)} dataset.blank_id=above. If each such row "
                "is another patient, set dataset.blank_id=separate."
            )
            return [Finding("patient_blank", "error", name, message)]
    return []

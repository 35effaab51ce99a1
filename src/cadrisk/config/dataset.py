"""What the user may say about a table: where it is, how to read it, and what its columns are for."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cadrisk.config.column import ColumnConfig
from cadrisk.config.settings import Settings, Texts, several

RiskFactor = Literal["diabetes", "hypertension", "dyslipidaemia", "smoking", "family_history"]


class Download(Settings):
    url: str
    cells: str


class Count(Settings):
    """An outcome that counts how many of some columns hold a level."""

    columns: Texts
    level: str


class Pretest(Settings):
    """Inputs of the published scores: a column for a number, and else {column: [levels that mean yes]}."""

    age: str
    male: dict[str, Texts]
    typical: dict[str, Texts]
    atypical: dict[str, Texts]
    diabetes: dict[str, Texts] = {}
    hypertension: dict[str, Texts] = {}
    dyslipidaemia: dict[str, Texts] = {}
    smoking: dict[str, Texts] = {}  # current or past
    family_history: dict[str, Texts] = {}
    non_anginal: dict[str, Texts] = {}
    dyspnoea: dict[str, Texts] = {}
    calcium: str | None = None  # the Agatston score
    assume_absent: Annotated[tuple[RiskFactor, ...], BeforeValidator(several)] = ()  # never recorded

    @model_validator(mode="after")
    def _names_levels(self) -> Self:
        for name, source in self.mapped.items():
            if isinstance(source, dict) and not all(source.values()):
                raise ValueError(f"{name} names a column without the levels that mean yes.")
        return self

    @property
    def mapped(self) -> dict[str, str | dict[str, tuple[str, ...]]]:
        """Each input that has a source."""
        return self.model_dump(exclude={"assume_absent"}, exclude_defaults=True)


class DatasetConfig(Settings):
    title: str | None = None
    credit: str | None = None
    notes: Texts = ()
    path: str | None = None
    shipped: str | None = None
    download: Download | None = None
    sheet: str | None = None
    encoding: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None
    where: dict[str, Texts] = {}
    target: str | None = None
    count: Count | None = None
    label: str | None = None
    positive: Texts = ()
    grades: tuple[Texts, ...] = ()
    time: str | None = None  # of follow-up; or its last date, with `start`
    start: str | None = None
    horizon: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    time_unit: str | None = None
    competing: Texts | None = None  # values of the outcome after which the event cannot happen
    competing_column: str | None = None  # the column with those values, if it is not the outcome's
    blank_time: Literal["leave_out"] | None = None
    patient_id: str | None = None
    blank_id: Literal["above", "separate"] | None = None  # whose row it is if the patient number is blank
    join_rows: bool | Literal["first"] = False  # "first" also picks among a patient's values
    complete_follow_up: Texts = ()  # times that censor nobody
    site: str | None = None
    drop: Texts = ()
    confirm: Texts = ()
    plain_folds: bool = False  # a handful of identical rows stay apart, as in a published protocol
    columns: dict[str, ColumnConfig] = {}
    groups: dict[str, Texts] = {}
    pretest: Pretest | None = None

    @model_validator(mode="after")
    def _follow_up_is_whole(self) -> Self:
        for key in ("start", "horizon", "time_unit", "competing"):
            if getattr(self, key) and not self.time:
                raise ValueError(f"{key} needs the time of follow-up: set dataset.time=COLUMN.")
        if self.competing_column and not self.competing:
            raise ValueError("competing_column needs the values that compete, as in dataset.competing=1.")
        if self.time and (self.count or len(self.grades) > 2):
            raise ValueError("follow-up needs an event, not grades. Name it with dataset.positive.")
        return self

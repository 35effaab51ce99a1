"""Finding an analysis by name, and checking its options before anything is fitted."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from pydantic import ConfigDict, ValidationError, create_model

from cadrisk.analyses.common.groups import groups_by
from cadrisk.analyses.common.section import Section
from cadrisk.cohort.cohort import Cohort
from cadrisk.config.complaints import explain
from cadrisk.engine.fingerprint import fingerprint
from cadrisk.errors import UserError
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import Study
from cadrisk.explain.explainer import Explainer
from cadrisk.store.runs import Run

_OF_TRAINING = (Study, Refitter, Explainer)
# A validation has no refitter, and only a validation has the run that it validates.
_MEANS = (Evaluation, *_OF_TRAINING, Refitter | None, Run | None)


@dataclass(frozen=True)
class Analysis:
    function: Callable[..., Section | None]
    options: dict[str, Any]

    def __call__(self, means: Sequence[object]) -> Section | None:
        """`means` holds one of each kind that the function may ask for."""
        kinds = _asks_for(self.function)
        return self.function(*(_pick(kind, means) for kind in kinds), **self.options)

    @property
    def needs_only_results(self) -> bool:
        """Whether the evaluation is all that it asks for, so that it can run in a worker."""
        return set(_asks_for(self.function)) <= {Evaluation, Study}

    @property
    def turn(self) -> int:
        """The order that keeps every core busy.

        Explanations run in this process while the workers analyse. Further fits come last, as this process
        only waits for them, and the workers then have figures to draw too.
        """
        if Explainer in _asks_for(self.function):
            return 0
        return 1 if self.needs_only_results else 2

    def key(self, means: Sequence[object]) -> str:
        """For the cache: all that its section depends on."""
        given = [_pick(kind, means) for kind in _asks_for(self.function)]
        explained = [one.patients for one in given if isinstance(one, Explainer)]
        evaluation = next(one for one in means if isinstance(one, Evaluation))
        return fingerprint(self, evaluation.key, explained)


def _pick(kind: type, means: Sequence[object]) -> object:
    """Only an `Evaluation` holds the scores, as they have no training to look into."""
    chosen = next((one for one in means if isinstance(one, kind)), None)
    return chosen.learned if kind is Study and isinstance(chosen, Study) else chosen


def needs_study(name: str) -> bool:
    """Whether an analysis needs the training, and not just predictions."""
    return any(kind in _OF_TRAINING for kind in _asks_for(_function(name)))


def prepare(name: str, options: dict[str, Any], cohort: Cohort) -> Analysis:
    """Checks the options against the function's annotations, and the columns they name against the cohort."""
    function = _function(name)
    parameters = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {p.name: (p.annotation, ...) for p in parameters if p.annotation not in _MEANS}
    schema = create_model(name, __config__=ConfigDict(coerce_numbers_to_str=True), **fields)
    try:
        checked = dict(schema(**options))
    except ValidationError as error:
        raise UserError(explain(error, f"analyses.{name}")) from error
    for column in checked.get("by", ()):
        groups_by(cohort, column, (), f"analyses.{name}.by")
    for key in ("columns", "markers"):
        for column in checked.get(key, ()):
            cohort.position(column, f"analyses.{name}.{key}")
    return Analysis(function, checked)


def _function(name: str) -> Any:
    try:
        return import_module(f"cadrisk.analyses.{name}").analyse
    except ModuleNotFoundError as error:
        raise UserError(
            f"analyses: '{name}' has a YAML file but no module cadrisk.analyses.{name}."
        ) from error


def _asks_for(function: Callable[..., Any]) -> list[type]:
    annotations = [parameter.annotation for parameter in inspect.signature(function).parameters.values()]
    return [annotation for annotation in annotations if annotation in _MEANS]

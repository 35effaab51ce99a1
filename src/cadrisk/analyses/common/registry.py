"""Finding an analysis by name, and checking its options before anything is fitted."""

import inspect
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from pydantic import ConfigDict, ValidationError, create_model

from cadrisk.analyses.common.groups import groups_by
from cadrisk.analyses.common.section import Section
from cadrisk.cohort.cohort import Cohort
from cadrisk.config.compose import explain
from cadrisk.errors import UserError
from cadrisk.evaluation.evaluation import Development

Analysis = Callable[[Any], Section | None]


def _function(name: str) -> Any:
    try:
        return import_module(f"cadrisk.analyses.{name}").analyse
    except ModuleNotFoundError as error:
        raise UserError(
            f"analyses: '{name}' has a YAML file but no module cadrisk.analyses.{name}."
        ) from error


def needs_development(name: str) -> bool:
    """Whether an analysis needs the training, and not just predictions."""
    return next(iter(inspect.signature(_function(name)).parameters.values())).annotation is Development


def prepare(name: str, options: dict[str, Any], cohort: Cohort) -> Analysis:
    """Checks the options against the function's annotations, and `by` and `columns` against the cohort."""
    function = _function(name)
    _, *parameters = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {parameter.name: (parameter.annotation, ...) for parameter in parameters}
    try:
        checked = dict(
            create_model(name, __config__=ConfigDict(coerce_numbers_to_str=True), **fields)(**options)
        )
    except ValidationError as error:
        raise UserError(explain(error, f"analyses.{name}")) from error
    for column in checked.get("by", ()):
        groups_by(cohort, column, (), f"analyses.{name}.by")
    for column in checked.get("columns", ()):
        cohort.position(column, f"analyses.{name}.columns")
    return partial(function, **checked)

"""Refusing a parameter that an estimator does not have, or a value that it does not take."""

from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any

from cadrisk.errors import UserError, suggestion
from cadrisk.families.family import Params
from cadrisk.families.lookup import family_of, make, parameter_names


def check_parameters(path: str, candidates: Iterable[Params], key: str) -> None:
    """`key` is the setting that holds the candidates, for a message."""
    if (extra := family_of(path).needs) and not find_spec(extra):
        raise UserError(f"{key} needs the {extra} extra. In a clone, run: pip install '.[{extra}]'")
    known = parameter_names(path)
    for params in candidates:
        for name in params:
            if name not in known:
                raise UserError(f"{key}: unknown parameter '{name}'. {suggestion(name, sorted(known))}")
        try:
            _check_values(make(path, params, seed=0))
        except (ValueError, TypeError) as error:
            raise UserError(f"{key}: {error}") from error


def _check_values(estimator: Any) -> None:
    if hasattr(estimator, "check_parameters"):
        estimator.check_parameters()
    elif type(estimator).__module__.startswith(("sklearn.", "imblearn.")):
        # These check their parameters before their data, with an error that is of both these types.
        try:
            getattr(estimator, "fit_resample", estimator.fit)(None, None)
        except Exception as error:
            if isinstance(error, ValueError) and isinstance(error, TypeError):
                raise

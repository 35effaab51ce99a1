"""From an estimator's dotted path to its class, its family and an unfitted instance."""

import inspect
from functools import cache
from importlib import import_module
from typing import Any

from cadrisk.errors import UserError
from cadrisk.families import boosters, own, scikit_learn
from cadrisk.families.family import Family, Params

_BY_PACKAGE = {
    "sklearn": scikit_learn.FAMILIES,
    "catboost": boosters.CATBOOST,
    "xgboost": boosters.XGBOOST,
    "lightgbm": boosters.LIGHTGBM,
    "cadrisk": own.FAMILIES,
}
STRANGER = Family()


def find_class(path: str) -> Any:
    """An estimator, a transformer or a sampler."""
    module, _, name = path.rpartition(".")
    try:
        kind = getattr(import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        if "libomp" not in str(error):
            raise UserError(f"Cannot import {path}: {error}.") from error
        raise UserError(f"{module} needs OpenMP. On macOS, run: brew install libomp") from error
    except OSError as error:
        raise UserError(f"{module} needs OpenMP: install libomp on macOS, or libgomp1 on Debian.") from error
    if not (inspect.isclass(kind) and hasattr(kind, "fit") and hasattr(kind, "get_params")):
        raise UserError(f"{path} is not a scikit-learn estimator or an imbalanced-learn sampler.")
    return kind


def family_of(path: str) -> Family:
    """A subclass may do anything, so it is a stranger too."""
    return _family(find_class(path))


@cache
def _family(kind: type) -> Family:
    package = kind.__module__.partition(".")[0]
    return _BY_PACKAGE.get(package, {}).get(kind.__name__, STRANGER)


def parameter_names(path: str) -> frozenset[str]:
    return _parameter_names(find_class(path))


@cache
def _parameter_names(kind: type) -> frozenset[str]:
    parameters = inspect.signature(kind).parameters.values()
    names = {parameter.name for parameter in parameters if parameter.kind is not parameter.VAR_KEYWORD}
    if len(names) < len(parameters):
        names |= set(kind().get_params())
    return frozenset(names.union(_family(kind).extra_parameters))


def make(path: str, params: Params, seed: int) -> Any:
    """An unfitted instance, with `seed` as its `random_state` unless `params` have their own."""
    if "random_state" in parameter_names(path) and "random_seed" not in params:
        params = {"random_state": seed} | params
    return find_class(path)(**family_of(path).arguments(params))

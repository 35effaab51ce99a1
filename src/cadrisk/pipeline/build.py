"""From a model's config to unfitted steps and estimators, refusing names that do not exist."""

import inspect
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from cadrisk.columns.column import Column
from cadrisk.config.schema import AugmentationConfig, ModelConfig
from cadrisk.errors import UserError, suggestion
from cadrisk.pipeline.formulas import Derive, compile_formula
from cadrisk.pipeline.preprocess import Expand, Fill, Scale
from cadrisk.pipeline.samplers import DropOutliers

Steps = list[tuple[str, Any]]

# LightGBM takes these beside its constructor's arguments, and would ignore a misspelt one in silence.
_LIGHTGBM = (
    *("extra_trees", "feature_fraction_bynode", "max_bin", "min_data_in_bin", "path_smooth", "drop_rate"),
    *(
        "monotone_constraints",
        "is_unbalance",
        "scale_pos_weight",
        "deterministic",
        "force_col_wise",
        "verbose",
    ),
)


@cache
def find_class(path: str) -> Any:
    module, _, name = path.rpartition(".")
    try:
        found = getattr(import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        if "libomp" not in str(error):
            raise UserError(f"Cannot import {path}: {error}.") from error
        raise UserError(f"{module} needs OpenMP. On macOS, run: brew install libomp") from error
    except OSError as error:
        raise UserError(f"{module} needs OpenMP: install libomp on macOS, or libgomp1 on Debian.") from error
    if not (inspect.isclass(found) and hasattr(found, "fit") and hasattr(found, "get_params")):
        raise UserError(f"{path} is not a scikit-learn estimator or an imbalanced-learn sampler.")
    if (extra := getattr(found, "requires", None)) and not find_spec(extra):
        raise UserError(f"{name} needs the {extra} extra. In a clone, run: pip install '.[{extra}]'")
    return found


@cache
def parameter_names(path: str) -> frozenset[str]:
    found = find_class(path)
    own = inspect.signature(found).parameters
    names = {name for name, parameter in own.items() if parameter.kind is not parameter.VAR_KEYWORD}
    if len(names) < len(own):
        names |= set(found().get_params())
    return frozenset(names.union(_LIGHTGBM if path.startswith("lightgbm") else ()))


def make(path: str, params: dict[str, Any], seed: int) -> Any:
    seeded = "random_state" in parameter_names(path) and "random_seed" not in params
    params = ({"random_state": seed} if seeded else {}) | params
    # Lists break `clone` for CatBoost.
    return find_class(path)(**{k: tuple(v) if isinstance(v, list) else v for k, v in params.items()})


def check_parameters(path: str, candidates: Iterable[dict[str, Any]], key: str) -> None:
    for params in candidates:
        for name in params.keys() - parameter_names(path):
            raise UserError(
                f"{key}: unknown parameter '{name}'. {suggestion(name, sorted(parameter_names(path)))}"
            )
        try:
            estimator = make(path, params, 0)
            if hasattr(estimator, "_parameter_constraints"):
                estimator._validate_params()
        except (ValueError, TypeError) as error:
            raise UserError(f"{key}: {error}") from error


def make_sampler(augmentation: AugmentationConfig, numeric: tuple[int, ...], seed: int) -> Any:
    path = str(augmentation.sampler)
    return make(
        path, augmentation.params | ({"numeric": numeric} if "numeric" in parameter_names(path) else {}), seed
    )


def make_steps(model: ModelConfig, columns: tuple[Column, ...], keep: tuple[int, ...], seed: int) -> Steps:
    """Everything before the estimator. `keep` gives the positions of the predictors it may use."""
    settings, derive, steps = model.preprocessing, model.preprocessing.derive, Steps()
    if derive or len(keep) < len(columns):
        formulas = tuple(compile_formula(name, formula, columns) for name, formula in derive.items())
        steps.append(("derive", Derive(keep, formulas)))
    names = [*(columns[at].name for at in keep), *derive]
    categorical = tuple(position for position, at in enumerate(keep) if columns[at].levels)
    numeric = tuple(at for at in range(len(names)) if at not in categorical)
    for name in set(settings.quantile).difference(numbers := [names[at] for at in numeric]):
        raise UserError(
            f"preprocessing.quantile: '{name}' is not a numeric predictor. {suggestion(name, numbers)}"
        )

    steps.append(("fill", Fill(categorical, settings.impute, settings.impute_levels, settings.indicators)))
    if settings.outliers == "remove":
        steps.append(("outliers", DropOutliers(numeric)))
    onehot = settings.encode == "onehot"
    scaled = numeric if onehot else tuple(range(len(names)))
    clipped = numeric if settings.outliers == "clip" else ()
    steps.append(
        ("scale", Scale(scaled, settings.scale, clipped, tuple(map(names.index, settings.quantile))))
    )
    expand = Expand(categorical if onehot else (), numeric if settings.splines else ())
    last = [("expand", expand)] if expand.categorical or expand.splines else []
    if model.augmentation.active:
        sampler = make_sampler(model.augmentation, numeric, seed)
        # A sampler that knows the categories works on their codes; any other on the final columns.
        last.insert(0 if hasattr(sampler, "numeric") else len(last), ("augment", sampler))
    return steps + last

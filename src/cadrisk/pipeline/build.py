"""From a model's config to its recipe for one cohort's columns."""

from dataclasses import dataclass
from typing import Self

from cadrisk.columns.column import Column
from cadrisk.config.schema import AugmentationConfig, ModelConfig, PreprocessingConfig, TransformerConfig
from cadrisk.errors import UserError, suggestion
from cadrisk.families.lookup import family_of, parameter_names
from cadrisk.pipeline.formulas import compile_formula
from cadrisk.pipeline.imputation import Impute
from cadrisk.pipeline.points import Score
from cadrisk.pipeline.recipes import Ensemble, Learner, Recipe
from cadrisk.pipeline.selection import Select
from cadrisk.pipeline.steps import Borrow, Derive, DropOutliers, Expand, Fill, Resample, Scale, Step


@dataclass(frozen=True)
class _Inputs:
    """The columns that a learner starts from: the predictors it may use, and then its formulas."""

    names: tuple[str, ...]
    categorical: tuple[int, ...]

    @classmethod
    def of(cls, kept: list[Column], formulas: dict[str, str]) -> Self:
        categorical = tuple(position for position, column in enumerate(kept) if column.levels)
        return cls((*(column.name for column in kept), *formulas), categorical)

    @property
    def every(self) -> tuple[int, ...]:
        return tuple(range(len(self.names)))

    @property
    def numeric(self) -> tuple[int, ...]:
        return tuple(position for position in self.every if position not in self.categorical)


def make_recipe(model: ModelConfig, columns: tuple[Column, ...], *, questions: int, seed: int) -> Recipe:
    """`questions` is the number of risks that each member of a stack hands to the level above."""
    if not model.levels:
        return Learner(
            str(model.estimator), model.params, _steps(model, columns, seed), model.grid, model.label
        )
    levels = []
    members_below = 0
    for level in (_with_limit(model), *model.levels[1:]):
        levels.append(
            {
                name: make_recipe(member, columns, questions=questions, seed=seed)
                for name, member in level.items()
            }
        )
        members_below = members_below + len(level) if model.passthrough else len(level)
        columns = tuple(Column(str(position), "") for position in range(members_below * questions))
    return Ensemble(tuple(levels), model.passthrough, model.label)


def _with_limit(stack: ModelConfig) -> dict[str, ModelConfig]:
    """The first level, whose members all choose the same predictors unless they have a limit of their own."""
    members = stack.levels[0]
    if not stack.max_predictors:
        return members
    offered = [
        (one.features, one.preprocessing.derive, one.preprocessing.indicators) for one in members.values()
    ]
    if any(one != offered[0] for one in offered):
        raise UserError(
            f"max_predictors: the members of {stack.label} differ in their features, formulas or indicators, "
            "so they cannot share one choice. Set max_predictors on each member."
        )
    return {
        name: member.model_copy(update={"max_predictors": member.max_predictors or stack.max_predictors})
        for name, member in members.items()
    }


def resampling(augmentation: AugmentationConfig, numeric: tuple[int, ...], seed: int) -> Resample:
    """A sampler that takes `numeric` is told which columns are numbers."""
    path = str(augmentation.sampler)
    params = augmentation.params
    if "numeric" in parameter_names(path):
        params = params | {"numeric": numeric}
    return Resample(path, params, seed, augmentation.label)


def _steps(model: ModelConfig, columns: tuple[Column, ...], seed: int) -> tuple[Step, ...]:
    settings = model.preprocessing
    keep = [position for position, column in enumerate(columns) if column.name in model.features]
    keep = keep or list(range(len(columns)))
    inputs = _Inputs.of([columns[position] for position in keep], settings.derive)

    steps: list[Step] = []
    if settings.derive or len(keep) < len(columns):
        steps.append(_derive(settings.derive, columns, tuple(keep)))
    if model.max_predictors and model.max_predictors < len(inputs.names):
        steps.append(Select(model.max_predictors, inputs.categorical, settings.indicators))
    if family_of(str(model.estimator)).takes_points:
        steps.append(Score(inputs.categorical, settings.indicators))
        if model.augmentation.active:
            steps.append(resampling(model.augmentation, inputs.every, seed))
        return tuple(steps)
    return (*steps, *_preprocessing(model, inputs, seed))


def _preprocessing(model: ModelConfig, inputs: _Inputs, seed: int) -> list[Step]:
    settings = model.preprocessing
    steps: list[Step] = []
    last_of_ours = max(number for number, entry in enumerate(settings.steps) if isinstance(entry, str))
    still_by_column = 0  # how many steps leave the categories as codes
    for number, entry in enumerate(settings.steps):
        if isinstance(entry, TransformerConfig):
            steps.append(Borrow(entry.transformer, entry.params, seed, keeps_columns=number < last_of_ours))
        elif entry == "impute":
            steps.append(_impute(settings, inputs, seed))
        elif step := _BUILT_IN[entry](settings, inputs):
            steps.append(step)
        if number <= last_of_ours and entry != "encode":
            still_by_column = len(steps)

    if model.augmentation.active:
        resample = resampling(model.augmentation, inputs.numeric, seed)
        # A sampler that knows the categories works on their codes; any other on the final columns.
        steps.insert(still_by_column if "numeric" in resample.params else len(steps), resample)
    return steps


def _derive(formulas: dict[str, str], columns: tuple[Column, ...], keep: tuple[int, ...]) -> Derive:
    compiled = {
        name: compile_formula(formula, columns, key=f"preprocessing.derive.{name}")
        for name, formula in formulas.items()
    }
    return Derive(keep, compiled, tuple(f"{name} = {formula}" for name, formula in formulas.items()))


def _impute(settings: PreprocessingConfig, inputs: _Inputs, seed: int) -> Step:
    if settings.impute == "multiple":
        return Impute(
            inputs.categorical, indicators=settings.indicators, imputations=settings.imputations, seed=seed
        )
    return Fill(inputs.categorical, settings.impute, settings.impute_levels, settings.indicators)


def _outliers(settings: PreprocessingConfig, inputs: _Inputs) -> Step | None:
    return DropOutliers(inputs.numeric) if settings.outliers == "remove" else None


def _scale(settings: PreprocessingConfig, inputs: _Inputs) -> Step:
    numbers = [inputs.names[position] for position in inputs.numeric]
    for name in settings.quantile:
        if name not in numbers:
            raise UserError(
                f"preprocessing.quantile: '{name}' is not a numeric predictor. {suggestion(name, numbers)}"
            )
    return Scale(
        columns=inputs.numeric if settings.encode == "onehot" else inputs.every,
        method=settings.scale,
        clipped=inputs.numeric if settings.outliers == "clip" else (),
        normalised=tuple(map(inputs.names.index, settings.quantile)),
        normalised_names=settings.quantile,
    )


def _encode(settings: PreprocessingConfig, inputs: _Inputs) -> Step | None:
    categorical = inputs.categorical if settings.encode == "onehot" else ()
    curved = inputs.numeric if settings.splines else ()
    return Expand(categorical, curved) if categorical or curved else None


_BUILT_IN = {"outliers": _outliers, "scale": _scale, "encode": _encode}

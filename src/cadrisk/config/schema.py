"""Every setting and its type. conf/config.yaml explains the keys and holds the run's defaults."""

import math
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from cadrisk.config.dataset import DatasetConfig
from cadrisk.config.settings import Settings, Texts, several
from cadrisk.errors import suggestion


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: given for key, given in value.items() if given is not None}
    return value or {}


Share = Annotated[float, Field(gt=0, lt=1)]
# The upper limits are far above real use. They stop a slip of the finger from eating all memory.
Folds = Annotated[int, Field(ge=2, le=100)]
Repeats = Annotated[int, Field(ge=1, le=1000)]
Count = Annotated[int, Field(ge=1, le=10_000)]
Few = Annotated[int, Field(ge=1, le=200)]
MOST_GRID_POINTS = 10_000
# Model names become file names.
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
BuiltInStep = Literal["impute", "outliers", "scale", "encode"]
TuningMetric = Literal["log_loss", "brier", "roc_auc", "accuracy", "f1", "mae", "rmse", "r2"]


class TransformerConfig(Settings):
    """Someone else's scikit-learn transformer, as a step."""

    transformer: str
    params: dict[str, Any] = {}


class PreprocessingConfig(Settings):
    steps: tuple[BuiltInStep | TransformerConfig, ...] = get_args(BuiltInStep)
    impute: Literal["median", "mean", "multiple"] = "median"
    imputations: Annotated[int, Field(ge=2, le=100)] = 5
    impute_levels: Literal["most_frequent", "median"] = "most_frequent"
    indicators: bool = False
    outliers: Literal["keep", "clip", "remove"] = "keep"
    scale: Literal["standard", "half", "minmax", "none"] = "standard"
    quantile: Texts = ()
    splines: bool = False
    encode: Literal["onehot", "ordinal"] = "onehot"
    derive: Annotated[dict[str, str], BeforeValidator(_without_nulls)] = {}

    @model_validator(mode="after")
    def _steps_can_follow_each_other(self) -> Self:
        ours = [step for step in self.steps if isinstance(step, str)]
        if ours[:1] != ["impute"] or "encode" in ours[:-1] or len(set(ours)) < len(ours):
            raise ValueError("of cadrisk's own steps, impute must come first, encode last, and none twice.")
        return self


class AugmentationConfig(Settings):
    label: str = "none"
    sampler: str | None = None
    params: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        """Other keys are the sampler's parameters, and are checked against the sampler itself."""
        if not isinstance(given, dict):
            return given
        fields = {key: value for key, value in given.items() if key in cls.model_fields}
        others = {key: value for key, value in given.items() if key not in fields}
        return fields | {"params": fields.get("params", {}) | others}

    @property
    def active(self) -> bool:
        return self.sampler is not None and self.params.get("factor") != 0


class ModelConfig(Settings):
    """One estimator with its grid, a stack of `levels`, a choice `among` other models, or a given score."""

    label: str
    estimator: str | None = None
    params: dict[str, Any] = {}
    grid: dict[str, Annotated[tuple[Any, ...], BeforeValidator(several), Field(min_length=1)]] = {}
    max_rows: PositiveInt | None = None
    features: Texts = ()
    max_predictors: PositiveInt | None = None
    preprocessing: PreprocessingConfig = PreprocessingConfig()
    augmentation: AugmentationConfig = AugmentationConfig()
    levels: tuple[dict[Name, "ModelConfig"], ...] = ()
    passthrough: bool = False
    among: Texts | None = None
    risk: str | None = None  # a column or a formula
    score: str | None = None  # a published one

    @property
    def is_given(self) -> bool:
        """Whether it learns nothing."""
        return self.risk is not None or self.score is not None

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        kinds = [self.estimator, self.levels or None, self.among, self.risk, self.score]
        if sum(kind is not None for kind in kinds) != 1:
            raise ValueError("a model needs exactly one of estimator, levels, among, risk and score.")
        if self.estimator is None and (self.params or self.grid):
            raise ValueError("this model has no parameters of its own. Set them on its members.")
        if self.levels and (len(self.levels) < 2 or len(self.levels[-1]) != 1 or not all(self.levels)):
            raise ValueError("levels must hold models and end in a single blender.")
        if self.max_predictors and not (self.estimator or self.levels):
            raise ValueError("this model fits nothing itself. Set max_predictors on the models that do.")
        return self

    @model_validator(mode="after")
    def _grid_is_bounded(self) -> Self:
        points = math.prod(len(values) for values in self.grid.values())
        if points > MOST_GRID_POINTS:
            raise ValueError(
                f"the grid has {points:,} points, over the limit of {MOST_GRID_POINTS:,}. "
                "Use fewer values, or give each axis its two ends and use search=bayes."
            )
        return self


class SearchConfig(Settings):
    method: Literal["grid", "race", "bayes"]
    metric: TuningMetric
    trials: Count = 20


class ValidationConfig(Settings):
    scheme: Literal["nested", "holdout", "by_site", "temporal"]
    folds: Folds
    repeats: Repeats | None
    inner: Folds | None
    scoring: Literal["folds", "pooled"] = "folds"
    test_size: Share = 0.2
    date: str | None = None
    cutoff: str | None = None


class DecisionConfig(Settings):
    calibration: Literal["auto", "none", "platt", "isotonic"] = "auto"
    threshold: Literal["youden", "sensitivity"] | Share = "youden"
    sensitivity: Annotated[float, Field(gt=0, le=1)] = 0.9


class EngineConfig(Settings):
    workers: Annotated[int, Field(ge=1, le=1024)] | None
    cache: bool
    cache_gb: Annotated[float, Field(gt=0)]
    scheduler: str | None


class Published(Settings):
    """What a study reported, as {model: {metric: value or [value, low, high]}}."""

    study: str
    source: str
    note: str = ""
    protocol: Texts = ()  # the overrides that turn our nested run into the study's stated protocol
    audit: bool = False  # the experiment examines the figure, and does not try to reproduce it
    figures: dict[str, dict[str, Annotated[tuple[float, ...], BeforeValidator(several)]]] = {}


class Config(Settings):
    name: str
    seed: Annotated[int, Field(ge=0, lt=2**31)]
    dataset: DatasetConfig
    preprocessing: PreprocessingConfig
    augmentation: AugmentationConfig
    models: Annotated[dict[Name, ModelConfig], Field(min_length=1)]
    search: SearchConfig
    validation: ValidationConfig
    decision: DecisionConfig
    bootstrap: Annotated[int, Field(ge=20, le=100_000)]
    analyses: dict[str, dict[str, Any]]
    explain: Texts
    save_models: bool
    engine: EngineConfig
    published: Published | None

    @model_validator(mode="after")
    def _names_its_own_models(self) -> Self:
        rivals = [name for name, model in self.models.items() if model.among is None]
        for name, model in self.models.items():
            for rival in model.among or ():
                if rival not in rivals:
                    advice = suggestion(rival, rivals)
                    raise ValueError(f"models.{name}.among: '{rival}' is not in models. {advice}")
        if not rivals:
            raise ValueError("models needs something to choose among, as in models=[logistic,catboost,best].")
        for name in self.explain:
            if name not in (*self.models, "all"):
                raise ValueError(f"explain: '{name}' is not in models. {suggestion(name, self.models)}")
        return self

    def published_figure(self, model: str, metric: str) -> float | None:
        figures = self.published.figures.get(model, {}) if self.published else {}
        return next(iter(figures.get(metric, ())), None)

"""Every setting and its type. conf/config.yaml explains the keys and holds the run's defaults."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from cadrisk.config.dataset import DatasetConfig
from cadrisk.config.settings import Settings, Texts, several
from cadrisk.errors import suggestion


def _without_nulls(value: Any) -> Any:
    return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value or {}


Share = Annotated[float, Field(gt=0, lt=1)]
Folds = Annotated[int, Field(ge=2)]
# Model names become file names.
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
TuningMetric = Literal["log_loss", "brier", "roc_auc", "accuracy", "f1", "mae", "rmse", "r2"]


class PreprocessingConfig(Settings):
    impute: Literal["median", "mean"] = "median"
    impute_levels: Literal["most_frequent", "median"] = "most_frequent"
    indicators: bool = False
    outliers: Literal["keep", "clip", "remove"] = "keep"
    scale: Literal["standard", "half", "minmax", "none"] = "standard"
    quantile: Texts = ()
    splines: bool = False
    encode: Literal["onehot", "ordinal"] = "onehot"
    derive: Annotated[dict[str, str], BeforeValidator(_without_nulls)] = {}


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
        own = {key: value for key, value in given.items() if key in cls.model_fields}
        other = {key: value for key, value in given.items() if key not in own}
        return own | {"params": own.get("params", {}) | other}

    @property
    def active(self) -> bool:
        return self.sampler is not None and self.params.get("factor") != 0


class ModelConfig(Settings):
    """One estimator with its grid, a stack of `levels`, or a choice `among` other models."""

    label: str
    estimator: str | None = None
    params: dict[str, Any] = {}
    grid: dict[str, Annotated[tuple[Any, ...], BeforeValidator(several), Field(min_length=1)]] = {}
    max_rows: PositiveInt | None = None
    features: Texts = ()
    preprocessing: PreprocessingConfig = PreprocessingConfig()
    augmentation: AugmentationConfig = AugmentationConfig()
    levels: tuple[dict[Name, "ModelConfig"], ...] = ()
    passthrough: bool = False
    among: Texts | None = None

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if sum([self.estimator is not None, bool(self.levels), self.among is not None]) != 1:
            raise ValueError("a model needs exactly one of estimator, levels and among.")
        if self.estimator is None and (self.params or self.grid):
            raise ValueError("this model has no parameters of its own. Set them on its members.")
        if self.levels and (len(self.levels) < 2 or len(self.levels[-1]) != 1 or not all(self.levels)):
            raise ValueError("levels must hold models and end in a single blender.")
        return self

    @property
    def resampled(self) -> bool:
        return self.augmentation.active or any(m.resampled for lv in self.levels for m in lv.values())


class SearchConfig(Settings):
    method: Literal["grid", "bayes"]
    metric: TuningMetric
    trials: PositiveInt = 20


class ValidationConfig(Settings):
    scheme: Literal["nested", "holdout", "by_site", "temporal"]
    folds: Folds
    repeats: PositiveInt | None
    inner: Folds | None
    test_size: Share = 0.2
    date: str | None = None
    cutoff: str | None = None


class DecisionConfig(Settings):
    calibration: Literal["auto", "none", "platt", "isotonic"] = "auto"
    threshold: Literal["youden", "sensitivity"] | Share = "youden"
    sensitivity: Annotated[float, Field(gt=0, le=1)] = 0.9


class EngineConfig(Settings):
    workers: PositiveInt | None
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
    bootstrap: Annotated[int, Field(ge=20)]
    analyses: dict[str, dict[str, Any]]
    explain: Texts
    save_models: bool
    engine: EngineConfig
    published: Published | None

    @model_validator(mode="after")
    def _names_its_own_models(self) -> Self:
        rivals = [name for name, model in self.models.items() if model.among is None]
        for name, model in self.models.items():
            for rival in set(model.among or ()).difference(rivals):
                raise ValueError(
                    f"models.{name}.among: '{rival}' is not in models. {suggestion(rival, rivals)}"
                )
        if not rivals:
            raise ValueError("models needs something to choose among, as in models=[logistic,catboost,best].")
        for name in set(self.explain).difference(self.models, ["all"]):
            raise ValueError(f"explain: '{name}' is not in models. {suggestion(name, self.models)}")
        return self

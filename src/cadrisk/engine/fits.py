"""The one costly operation: fit a pipeline on some rows and predict the others. Identified by content."""

import hashlib
import json
import platform
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from cadrisk.arrays import Array
from cadrisk.pipeline.build import Steps

_PACKAGE = Path(__file__).parents[1]
# Everything that a worker runs. A change to any of it makes every stored fit a stranger.
FITTING_CODE = ("arrays.py", "stats/logistic.py", "pipeline/*.py", "engine/*.py")


def digest(*parts: Any) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(f"{part.shape}{part.dtype}".encode() + part.tobytes())
        else:
            hashed.update(json.dumps(part, sort_keys=True, default=_described).encode())
    return hashed.hexdigest()


def _described(value: Any) -> Any:
    if hasattr(value, "get_params"):
        kind = type(value)
        return [kind.__qualname__, software(kind.__module__), value.get_params(deep=False)]
    return repr(value)


@cache
def software(path: str) -> str:
    """The versions and code that a fit by the estimator at `path` depends on."""
    packages = {"numpy", "scipy", "sklearn", "imblearn", "cadrisk", path.partition(".")[0]}
    # Code without a version, such as the user's own estimator, is known by its text.
    versions = {
        name: getattr(module := import_module(name), "__version__", None)
        or Path(str(module.__file__)).read_bytes()
        for name in packages
    }
    if "funnel" in path:
        from importlib.metadata import version

        versions["torch"] = version("torch")
    return digest(versions, platform.python_version(), platform.machine(), _own_code())


@cache
def _own_code() -> str:
    return digest(*(path.read_bytes() for pattern in FITTING_CODE for path in sorted(_PACKAGE.glob(pattern))))


@dataclass(frozen=True, eq=False)
class Data:
    X: Array
    y: Array

    @cached_property
    def key(self) -> str:
        return digest(self.X, self.y)


@dataclass(frozen=True, eq=False)
class Training:
    """Some rows of a table and the steps that prepare them: what all candidates of a search share."""

    data: Data
    steps: Steps
    rows: Array

    @cached_property
    def key(self) -> str:
        return digest(self.data.key, self.steps, self.rows)

    @cached_property
    def others(self) -> Array:
        return np.setdiff1d(np.arange(len(self.data.y)), self.rows, assume_unique=True)


@dataclass(frozen=True, eq=False)
class Fit:
    training: Training
    estimator: str
    params: dict[str, Any]
    seed: int
    keep: bool = False  # bring back the fitted pipeline too

    @cached_property
    def key(self) -> str:
        return digest(self.training.key, self.estimator, self.params, self.seed, software(self.estimator))


@dataclass(frozen=True)
class Result:
    outputs: Array  # for the rows that were not trained on
    counts: tuple[int, ...]  # rows of each class that the estimator saw, after resampling
    converged: bool
    seconds: float
    pipeline: bytes | None = None  # pickled, so that it is unpacked only if it is used


class FitError(Exception):
    """A fit that failed. It fails the model that asked for it, and no other."""

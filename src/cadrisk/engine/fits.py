"""The one costly operation: fit a learner on some rows and predict the others. Identified by content."""

import hashlib
import json
import pickle
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cadrisk.arrays import Array
from cadrisk.families.family import Params
from cadrisk.model.fitted import Chain
from cadrisk.outcomes.observed import Observed
from cadrisk.pipeline.steps import Step


def digest(*parts: Any) -> str:
    """A hash of arrays and of anything that JSON or `repr` describes."""
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(f"{part.shape}{part.dtype}".encode() + part.tobytes())
        else:
            hashed.update(json.dumps(part, sort_keys=True, default=repr).encode())
    return hashed.hexdigest()


@dataclass(frozen=True, eq=False)
class Data:
    X: Array
    observed: Observed

    @cached_property
    def key(self) -> str:
        return digest(self.X, *self.observed.content)

    def take(self, rows: Array) -> "Data":
        return Data(self.X[rows], self.observed.take(rows))


@dataclass(frozen=True, eq=False)
class Training:
    """Some rows of a table and the steps that prepare them: what all candidates of a search share."""

    data: Data
    steps: tuple[Step, ...]
    rows: Array
    software: tuple[str, ...]  # of the steps

    @cached_property
    def key(self) -> str:
        return digest(self.data.key, self.steps, self.rows, self.software)

    @cached_property
    def others(self) -> Array:
        is_other = np.ones(len(self.data.X), bool)
        is_other[self.rows] = False
        return np.flatnonzero(is_other)


@dataclass(frozen=True, eq=False)
class Fit:
    training: Training
    estimator: str
    params: Params
    seed: int
    software: str  # of the estimator
    keep_model: bool = False

    @cached_property
    def key(self) -> str:
        return digest(self.training.key, self.estimator, self.params, self.seed, self.software)


@dataclass(frozen=True)
class Result:
    outputs: Array  # for the rows that were not trained on
    counts: tuple[int, ...]  # rows of each class that the learner saw, after resampling
    converged: bool
    seconds: float
    gains: Array | None = None  # each input column's share of what its trees gained
    packed_chain: bytes | None = None  # pickled, so that it is unpacked only if it is used

    def chain(self) -> Chain:
        assert self.packed_chain, "the fit was not asked to keep its model"
        return pickle.loads(self.packed_chain)


class FitError(Exception):
    """A fit that failed. It fails the model that asked for it, and no other."""

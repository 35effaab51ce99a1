"""A model as a zip of JSON, arrays and the boosters' own files. Reading one runs no code from it.

The tags below and the fields of their classes are the format. A class may be renamed; its tag may not.
"""

import io
import json
import zipfile
from dataclasses import fields
from functools import cache
from typing import Any

import numpy as np

from cadrisk.model import imputed
from cadrisk.model import steps as learned
from cadrisk.model.decision import Decision
from cadrisk.model.fitted import Chain, Model, Stack
from cadrisk.model.predictors import boosters, cox, linear, trees, with_rows
from cadrisk.outcomes.layouts import OneRowEach, Periods
from cadrisk.pipeline import imputation, points, recipes, selection, steps
from cadrisk.store import foreign

_TAGS: dict[str, Any] = {
    "model": Model,
    "decision": Decision,
    "chain": Chain,
    "stack": Stack,
    "one_row_each": OneRowEach,
    "periods": Periods,
    # What the steps learned.
    "derived": learned.Derived,
    "filled": learned.Filled,
    "scaled": learned.Scaled,
    "expanded": learned.Expanded,
    "scored": learned.Scored,
    "imputed": imputed.Imputed,
    "imputing_regression": imputed.Regression,
    "borrowed": learned.Borrowed,
    # What the learners learned.
    "linear": linear.Linear,
    "cox": cox.Cox,
    "network": linear.Network,
    "trees": trees.Trees,
    "catboost": boosters.CatBoost,
    "xgboost": boosters.XGBoost,
    "lightgbm": boosters.LightGBM,
    "support_vectors": with_rows.SupportVectors,
    "neighbours": with_rows.Neighbours,
    "foreign": with_rows.Foreign,
    # How to learn it again.
    "learner": recipes.Learner,
    "ensemble": recipes.Ensemble,
    "derive": steps.Derive,
    "fill": steps.Fill,
    "impute": imputation.Impute,
    "select": selection.Select,
    "score": points.Score,
    "scale": steps.Scale,
    "expand": steps.Expand,
    "borrow": steps.Borrow,
    "resample": steps.Resample,
    "drop_outliers": steps.DropOutliers,
}
_INDEX = "index.json"
_LONGEST_IN_INDEX = 64  # a longer array gets a file of its own


def pack(content: Any) -> bytes:
    """`content` is made of the tagged classes, arrays, bytes and JSON's types. The rest goes to skops."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        index = _encode(content, archive)
        archive.writestr(_INDEX, json.dumps(index, ensure_ascii=False))
    return packed.getvalue()


def unpack(packed: bytes, *, trust_everything: bool = False) -> Any:
    """The inverse of `pack`. `trust_everything` is for an archive that this process has just made."""
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:

        def decode(node: Any) -> Any:
            match node:
                case list():
                    return tuple(map(decode, node))
                case {"is": str(tag), **given}:
                    return _TAGS[tag](**{str(name): decode(value) for name, value in given.items()})
                case {"list": items}:
                    return list(map(decode, items))
                case {"mapping": pairs}:
                    return {decode(key): decode(value) for key, value in pairs}
                case {"numbers": numbers, "type": kind}:
                    return np.array(numbers, kind)
                case {"array": name}:
                    return np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                case {"file": name}:
                    return archive.read(name)
                case {"skops": name}:
                    return foreign.load(archive.read(name), trust_everything=trust_everything)
            return node

        return decode(json.loads(archive.read(_INDEX)))


@cache
def _tag_of() -> dict[type, str]:
    return {kind: tag for tag, kind in _TAGS.items()}


def _encode(value: Any, archive: zipfile.ZipFile) -> Any:
    def attach(content: bytes, ending: str) -> str:
        name = f"{len(archive.namelist())}.{ending}"
        archive.writestr(name, content)
        return name

    if tag := _tag_of().get(type(value)):
        return {"is": tag} | {
            field.name: _encode(getattr(value, field.name), archive) for field in fields(value)
        }
    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case tuple():
            return [_encode(item, archive) for item in value]
        case list():
            return {"list": [_encode(item, archive) for item in value]}
        case dict():
            return {"mapping": [[_encode(part, archive) for part in pair] for pair in value.items()]}
        case np.ndarray() if value.ndim == 1 and len(value) <= _LONGEST_IN_INDEX and np.isfinite(value).all():
            return {"numbers": value.tolist(), "type": value.dtype.name}
        case np.ndarray():
            saved = io.BytesIO()
            np.save(saved, value, allow_pickle=False)
            return {"array": attach(saved.getvalue(), "npy")}
        case bytes():
            return {"file": attach(value, "bin")}
    return {"skops": attach(foreign.dump(value), "skops")}

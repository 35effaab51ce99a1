"""A digest of a whole value. It follows every field, so a field that is added later cannot be forgotten."""

import hashlib
import pickle
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from cadrisk.engine.fits import Fit, Result


def fingerprint(*values: Any) -> str:
    """Unlike a hash of their pickle, it is the same in any process, and whatever they have cached."""
    hashed = hashlib.sha256()
    for part in _parts(values):
        hashed.update(f"{len(part)}:".encode())
        hashed.update(part)
    return hashed.hexdigest()


def _parts(value: Any) -> Iterator[bytes]:
    yield type(value).__qualname__.encode()
    match value:
        case Result():
            pass  # the fit beside it says what it is, without the seconds that it took
        case Fit():
            yield value.key.encode()
        case np.ndarray():
            yield f"{value.shape}{value.dtype}".encode()
            yield ascii(value.tolist()).encode() if value.dtype == object else value.tobytes()
        case pd.DataFrame():
            yield ascii((value.dtypes.tolist(), value.to_dict("tight"))).encode()
        case tuple() | list():
            yield str(len(value)).encode()
            for item in value:
                yield from _parts(item)
        case dict():
            yield from _parts(list(value.items()))
        case BaseModel():
            yield from _parts(dict(value))
        case partial():
            yield from _parts((value.func, value.args, value.keywords))
        case _ if is_dataclass(value) and not isinstance(value, type):
            yield from _parts([getattr(value, field.name) for field in fields(value) if field.init])
        case _:
            yield pickle.dumps(value)

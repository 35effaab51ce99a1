"""A digest of each of a run's cells, by which a comparison tells what was corrected.

Digests of single cells are easily guessed, so they are stored encrypted, under a key that stays in the user's
cache folder. Without that key, the file gives away only the names of the columns and the number of rows.
"""

import base64
import hashlib
import hmac
import json
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.config.locations import cache_folder
from cadrisk.reading.numbers import read_numbers
from cadrisk.reading.table import Table
from cadrisk.reading.text import level_keys
from cadrisk.store.runs import Run

_FILE = "cells.json"
_KEY_BYTES = 32
_DIGEST = np.dtype("<u4")


@dataclass(frozen=True)
class Cells:
    columns: list[str]
    digests: Array  # by analysed row and column


def write_cells(folder: Path, cohort: Cohort) -> None:
    """Store the cohort's cells in a run's `folder`, unless there is nowhere to keep a key."""
    key = _read_key() or _new_key()
    if key is None:
        return
    table = cohort.table
    plain = np.column_stack([_digests(table, name) for name in table.cells]).tobytes()
    seal = hmac.digest(key, plain, "sha256")
    encrypted = base64.b64encode(_crypt(plain, key, seal)).decode()
    content = {"columns": list(table.cells), "seal": seal.hex(), "digests": encrypted}
    (folder / _FILE).write_text(json.dumps(content), "utf-8")


def read_cells(run: Run) -> Cells | None:
    """None if the run has no digests, or they are damaged, or were stored under another key."""
    key = _read_key()
    if key is None:
        return None
    try:
        content = json.loads((run.folder / _FILE).read_text("utf-8"))
        columns = list(content["columns"])
        seal = bytes.fromhex(content["seal"])
        plain = _crypt(base64.b64decode(content["digests"]), key, seal)
        digests = np.frombuffer(plain, _DIGEST).reshape(run.manifest["data"]["rows"], len(columns))
    except (OSError, ValueError, KeyError, TypeError):
        return None
    is_intact = hmac.compare_digest(seal, hmac.digest(key, plain, "sha256"))
    return Cells(columns, digests) if is_intact else None


def _digests(table: Table, name: str) -> Array:
    """The same for a cell however it is spelled or saved."""
    numbers = read_numbers(table, name)
    is_number = ~np.isnan(numbers.values) & ~numbers.limits
    # Single precision hides the last digits that a program adds on saving, but would merge long codes.
    with np.errstate(over="ignore"):
        values = np.where(numbers.values % 1 == 0, numbers.values, numbers.values.astype(np.float32))
    digests = pd.util.hash_array(np.where(is_number, values + 0.0, np.nan))
    if (is_text := numbers.strays | numbers.limits).any():
        positions, cells = table.distinct(name)
        texts = np.array([key or "" for key in level_keys(cells)], object)
        digests = np.where(is_text, pd.util.hash_array(texts)[positions], digests)
    return np.asarray(digests).astype(_DIGEST)


def _crypt(content: bytes, key: bytes, seal: bytes) -> bytes:
    """Encrypts and decrypts. No two contents have the same seal, so no stream is used twice."""
    stream = hashlib.shake_256(key + seal).digest(len(content))
    return (np.frombuffer(content, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()


def _key_file() -> Path:
    return cache_folder() / "compare.key"


def _read_key() -> bytes | None:
    try:
        key = _key_file().read_bytes()
    except OSError:
        return None
    return key if len(key) == _KEY_BYTES else None


def _new_key() -> bytes | None:
    """Only its user can read it. Of several jobs that make one at once, all get the first."""
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=cache_folder()) as draft:
            draft.write(secrets.token_bytes(_KEY_BYTES))
            draft.flush()
            os.link(draft.name, _key_file())
    return _read_key()

"""Fits on disk, one file each. Files appear whole or not at all, so runs can share the folder.

An entry is a stamp, a checksum and a pickle. The stamp is made from the entry's name, and tells it from any
other file in the folder without reading much of either.
"""

import hashlib
import os
import pickle
import re
import stat
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cadrisk.config.locations import cache_folder
from cadrisk.errors import UserError

_HASH_BYTES = 32
_DRAFT_ENDING = re.compile(r"\.[0-9a-f]{32}\.part$")
# Entries of version 0.1.0 start with their checksum.
_UNSTAMPED_NAME = re.compile(r"[0-9a-f]{64}(-pipeline)?")
# During a run, the cache may pass its bound by this share before it is trimmed.
_SLACK = 0.1


class Entry(NamedTuple):
    last_used: float
    size: int
    path: Path


def fits_folder() -> Path:
    return cache_folder() / "fits"


def entries(folder: Path) -> list[Entry]:
    """The files in `folder` that this user's cadrisk wrote."""
    return [file for file in _files(folder) if _is_ours(file.path)]


def clear() -> None:
    """Remove every entry, and nothing else."""
    for entry in entries(fits_folder()):
        entry.path.unlink(missing_ok=True)


class Cache:
    """Values by key, in at most `most_bytes` of disk."""

    def __init__(self, most_bytes: float) -> None:
        self.folder = fits_folder()
        self.most_bytes = most_bytes
        self._bytes_since_trim = 0
        with suppress(OSError):  # without the folder, nothing is found or kept
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            # Entries are pickles and hold predictions, so nobody else may write or read them.
            if not _is_this_users(self.folder.stat()):
                raise UserError(f"{self.folder} belongs to another user. Set CADRISK_CACHE_DIR to your own.")
            self.folder.chmod(0o700)

    def get(self, key: str) -> Any:
        """None if the entry is absent or damaged."""
        with suppress(OSError):
            stored = (self.folder / key).read_bytes()
            payload = stored[2 * _HASH_BYTES :]
            if stored.startswith(_stamp(key) + _checksum(key, payload)):
                os.utime(self.folder / key)
                return pickle.loads(payload)
        return None

    def put(self, key: str, value: Any) -> None:
        """A full disk costs only the chance to reuse this fit."""
        payload = pickle.dumps(value)
        draft = self.folder / f"{key}.{uuid.uuid4().hex}.part"
        with suppress(OSError):
            try:
                draft.write_bytes(_stamp(key) + _checksum(key, payload) + payload)
                draft.replace(self.folder / key)
            finally:
                draft.unlink(missing_ok=True)
        self._bytes_since_trim += len(payload)
        if self._bytes_since_trim > self.most_bytes * _SLACK:
            self.trim()

    def trim(self) -> None:
        """Drop the entries that were used longest ago, down to the size bound."""
        if not self._bytes_since_trim:
            return
        self._bytes_since_trim = 0
        if sum(file.size for file in _files(self.folder)) <= self.most_bytes:
            return
        kept_bytes = 0
        for entry in sorted(entries(self.folder), reverse=True):
            kept_bytes += entry.size
            if kept_bytes > self.most_bytes:
                with suppress(OSError):
                    entry.path.unlink()


def _files(folder: Path) -> list[Entry]:
    files = []
    with suppress(OSError):
        for path in folder.iterdir():
            with suppress(OSError):  # another run may have just removed it
                status = path.lstat()
                if stat.S_ISREG(status.st_mode) and _is_this_users(status):
                    files.append(Entry(status.st_mtime, status.st_size, path))
    return files


def _is_this_users(status: os.stat_result) -> bool:
    return not hasattr(os, "getuid") or status.st_uid == os.getuid()


def _is_ours(path: Path) -> bool:
    key = _DRAFT_ENDING.sub("", path.name)
    with suppress(OSError), path.open("rb") as file:
        start = file.read(_HASH_BYTES)
        if start == _stamp(key):
            return True
        if _UNSTAMPED_NAME.fullmatch(key):
            return start == _checksum(key, file.read())
    return False


def _stamp(key: str) -> bytes:
    return hashlib.sha256(b"cadrisk " + os.fsencode(key)).digest()


def _checksum(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()

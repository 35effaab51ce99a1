"""Fits on disk, one file each. Files appear whole or not at all, so runs can share the folder."""

import hashlib
import os
import pickle
import shutil
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from cadrisk.config.locations import cache_folder
from cadrisk.errors import UserError


def fits_folder() -> Path:
    return cache_folder() / "fits"


def entries(folder: Path) -> list[tuple[float, int, Path]]:
    """Last use, size and path of each entry."""
    found = []
    with suppress(OSError):
        for entry in os.scandir(folder):
            with suppress(OSError):  # another run may have just removed it
                found.append((entry.stat().st_mtime, entry.stat().st_size, Path(entry.path)))
    return found


def clear() -> None:
    shutil.rmtree(fits_folder(), ignore_errors=True)


class Cache:
    def __init__(self, most_bytes: float) -> None:
        self.folder, self.most_bytes, self._written = fits_folder(), most_bytes, 0
        with suppress(OSError):  # without the folder, nothing is found or kept
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            # Entries are pickles and hold predictions, so nobody else may write or read them.
            if hasattr(os, "getuid") and self.folder.stat().st_uid != os.getuid():
                raise UserError(f"{self.folder} belongs to another user. Set CADRISK_CACHE_DIR to your own.")
            self.folder.chmod(0o700)

    def get(self, key: str) -> Any:
        """None if the entry is absent or damaged."""
        with suppress(OSError):
            stored = (self.folder / key).read_bytes()
            if stored[:32] == _checksum(key, stored[32:]):
                os.utime(self.folder / key)
                return pickle.loads(stored[32:])
        return None

    def put(self, key: str, value: Any) -> None:
        """A full disk costs only the chance to reuse this fit."""
        payload, draft = pickle.dumps(value), self.folder / f"{uuid.uuid4().hex}.part"
        with suppress(OSError):
            try:
                draft.write_bytes(_checksum(key, payload) + payload)
                draft.replace(self.folder / key)
            finally:
                draft.unlink(missing_ok=True)
        self._written += len(payload)
        if self._written > self.most_bytes / 10:
            self.trim()

    def trim(self) -> None:
        """Drop the entries that were used longest ago, down to the size bound."""
        kept = 0
        for _, size, path in sorted(entries(self.folder) if self._written else [], reverse=True):
            kept += size
            if kept > self.most_bytes:
                with suppress(OSError):
                    path.unlink()
        self._written = 0


def _checksum(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()

"""How a folder's files are replaced: the new ones are drafted in full, recorded, and only then moved in.

The record gives the checksum of every file that cadrisk wrote, and any other file is the user's. A draft that
has its record is whole, so a move that was cut short is finished by whoever opens the folder next.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from cadrisk.errors import UserError
from cadrisk.store.files import checksum, is_read_only, replacing

DRAFT = ".cadrisk-draft"
RECORD = ".cadrisk.json"
_LOCK = ".cadrisk.lock"
# Moving a draft in takes only renames, so this is ample even on a network drive.
_SECONDS_TO_MOVE_IN = 30


@dataclass(frozen=True)
class Record:
    """What cadrisk wrote into a folder. `identity` is empty unless that was a finished run."""

    identity: str = ""
    checksums: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Without a readable record, nothing in `folder` is ours."""
        try:
            stored = json.loads((folder / RECORD).read_text("utf-8"))
            return cls(str(stored["identity"]), dict(stored["checksums"]))
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return cls()

    def owns(self, folder: Path, name: str) -> bool:
        """Whether the file `name` is in `folder` just as we left it, and not behind a link."""
        path = folder / name
        if name not in self.checksums or not path.is_file() or path.resolve() != folder.resolve() / name:
            return False
        return not is_read_only(path) and checksum(path) == self.checksums[name]

    def check_room(self, folder: Path, names: Iterable[str]) -> None:
        """Refuse unless each of `names` is free in `folder`, or ours to replace."""
        for name in names:
            if obstacle := self._obstacle(folder, name):
                raise UserError(f"{obstacle} Move it, or choose another folder.")

    def _obstacle(self, folder: Path, name: str) -> str | None:
        path = folder / name
        for parent in (folder / above for above in Path(name).parents[:-1]):
            if parent.is_symlink() or parent.is_file():
                return f"{folder} already holds {parent.name}, where cadrisk needs a folder of that name."
            if parent.is_dir() and is_read_only(parent):
                return f"{parent} is read-only."
        if not os.path.lexists(path) or self.owns(folder, name):
            return None
        if name not in self.checksums:
            return f"{folder} already holds {name}, which cadrisk has no record of writing."
        if path.is_file() and is_read_only(path):
            return f"{path} is read-only."
        return f"{path} has changed since cadrisk wrote it."


@contextmanager
def locked(folder: Path, *, seconds: float = 0) -> Iterator[None]:
    """Be the only writer in `folder`, after waiting at most `seconds` for another."""
    lock = FileLock(folder / _LOCK, timeout=seconds)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(f"Another run is writing to {folder}. Choose another folder.") from None
    except OSError as error:
        error.filename = str(folder)
        raise
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / _LOCK).unlink()
        lock.release()


@contextmanager
def drafting(folder: Path, identity: str) -> Iterator[Path]:
    """An empty folder whose files take the place of ours in `folder`, if the block ends well.

    The caller holds the lock, and has called `move_in`.
    """
    draft = folder / DRAFT
    try:
        shutil.rmtree(draft, ignore_errors=True)  # of a run that was killed
        draft.mkdir()
        yield draft
        _seal(folder, identity)
        move_in(folder)
    except KeyboardInterrupt:
        move_in(folder)
        raise
    except OSError as error:
        error.filename = str(error.filename or folder).replace(os.sep + DRAFT, "").replace(DRAFT, ".")
        raise
    finally:
        if not (draft / RECORD).exists():
            shutil.rmtree(draft, ignore_errors=True)


def _seal(folder: Path, identity: str) -> None:
    draft = folder / DRAFT
    files = sorted(path for path in draft.rglob("*") if path.is_file())
    record = Record(identity, {path.relative_to(draft).as_posix(): checksum(path) for path in files})
    Record.read(folder).check_room(folder, record.checksums)
    with replacing(draft / RECORD) as file:
        file.write_text(json.dumps(asdict(record), indent=1), "utf-8")


def move_in(folder: Path) -> None:
    """Put a whole draft in the place of our earlier files. Can be cut short and called again."""
    draft = folder / DRAFT
    if not (draft / RECORD).exists():
        return
    old = Record.read(folder)
    new = Record.read(draft)
    waiting = [name for name in new.checksums if (draft / name).resolve().is_relative_to(draft.resolve())]
    waiting = [name for name in waiting if (draft / name).exists()]
    old.check_room(folder, waiting)
    for name in sorted(waiting, key=lambda name: name == "manifest.json"):  # which marks a finished run
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError, PermissionError):
            shutil.copymode(target, draft / name)
        (draft / name).replace(target)
    for name in old.checksums.keys() - new.checksums:
        if old.owns(folder, name):
            (folder / name).unlink()
    (draft / RECORD).replace(folder / RECORD)
    shutil.rmtree(draft, ignore_errors=True)


def settle(folder: Path) -> None:
    """Before reading `folder`, finish a move that is under way or was cut short."""
    if (folder / DRAFT / RECORD).exists():
        with locked(folder, seconds=_SECONDS_TO_MOVE_IN):
            move_in(folder)

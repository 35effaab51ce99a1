"""Single files that appear whole or not at all, and that replace only what cadrisk wrote."""

import hashlib
import os
import secrets
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cadrisk.errors import UserError

_OWNER_ONLY = 0o600
_EVERYONE = 0o666  # less the user's umask


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_read_only(path: Path) -> bool:
    """Also for root, whom the system would let write."""
    return not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


@contextmanager
def replacing(path: Path, *, mode: int = _EVERYONE) -> Iterator[Path]:
    """An empty draft with permissions `mode`, which takes the place of `path` only once it is whole."""
    draft = path.with_name(f".{secrets.token_hex(8)}.part{path.suffix}")
    try:
        draft.touch(mode, exist_ok=False)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise


def _never(path: Path) -> bool:
    return False


def check_replaceable(output: Path, *, recognise: Callable[[Path], bool] = _never) -> None:
    """Refuse an `output` that exists, unless it is just as `writing_output` left it.

    Args:
        output: The file that the user named with `-o`.
        recognise: Whether a file is an earlier output, asked only when no record lies beside it.
    """
    if not output.parent.is_dir():
        raise UserError(f"-o {output}: name a file in a folder that exists.")
    if not output.exists():
        return
    if output.is_file() and is_read_only(output):
        raise UserError(f"{output} is read-only. Give -o another name.")
    record = _record_of(output)
    if output.is_file() and record.exists():
        if checksum(output).encode() not in record.read_bytes().split():
            raise UserError(f"{output} has changed since cadrisk wrote it. Give -o another name, or move it.")
    elif not (output.is_file() and recognise(output)):
        raise UserError(
            f"{output} exists, and is not an untouched output of this command. "
            "Give -o another name, or move it."
        )


@contextmanager
def writing_output(
    output: Path, *, source: Path | None = None, recognise: Callable[[Path], bool] = _never
) -> Iterator[Path]:
    """A draft to write to, which becomes `output` and is recorded as ours.

    Args:
        output: The file that the user named. If it is replaced, it keeps its permissions.
        source: A file whose content the output repeats. If that is private, so is the output.
        recognise: See `check_replaceable`.
    """
    check_replaceable(output, recognise=recognise)
    target = output.resolve() if output.is_symlink() else output
    is_private = source is not None and not source.stat().st_mode & stat.S_IROTH
    with replacing(target, mode=_OWNER_ONLY if is_private or target.exists() else _EVERYONE) as draft:
        yield draft
        check_replaceable(output, recognise=recognise)
        checksums = [checksum(draft)]
        if target.exists():
            _give_permissions(draft, like=target, is_private=is_private)
            checksums.append(checksum(target))  # it stays ours if we are stopped before it is replaced
        with replacing(_record_of(target)) as record:
            record.write_text("\n".join(checksums) + "\n", "ascii")


def _record_of(output: Path) -> Path:
    target = output.resolve()
    return target.with_name(f".{target.name}.cadrisk")


def _give_permissions(draft: Path, *, like: Path, is_private: bool) -> None:
    earlier = like.stat()
    mode = stat.S_IMODE(earlier.st_mode)
    if is_private:
        mode &= ~stat.S_IRWXO
    if draft.stat().st_gid != earlier.st_gid:
        try:
            os.chown(draft, -1, earlier.st_gid)
        except PermissionError:
            mode &= ~stat.S_IRWXG  # they were meant for another group
    with suppress(PermissionError):  # some network drives have no permissions to set
        draft.chmod(mode)

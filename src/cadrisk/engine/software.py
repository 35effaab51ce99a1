"""The code that a cached result depends on. A change to any of it makes that result a stranger."""

import hashlib
import platform
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from cadrisk.families.lookup import family_of, find_class

_PACKAGE = Path(__file__).parents[1]
_FITTING_CODE = ("stats", "outcomes", "model", "families", "pipeline", "engine")
_ALWAYS_USED = ("numpy", "scipy", "sklearn", "cadrisk")


def software(path: str) -> str:
    """A digest of the versions and the code behind the class at `path`."""
    kind = find_class(path)
    # An edited file is not imported again. What its old class fits must not pass for the new code's work.
    parts = [platform.python_version(), platform.machine(), _own_code(), _as_imported(kind), _code_of(kind)]
    parts += [import_module(package).__version__ for package in _ALWAYS_USED]
    if needed := family_of(path).needs:
        parts.append(version(needed))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def installation() -> str:
    """A digest of all our code as imported and as it is now, and of every installed package's version."""
    # A package's record is named after its version. Opening the records would take ten times as long.
    records = sorted(record.name for folder in sys.path for record in Path(folder).glob("*.*-info"))
    parts = [platform.python_version(), platform.machine(), _ALL_CODE_AS_IMPORTED, _all_code(), records]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _content(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()


def _all_code() -> str:
    return _content(_PACKAGE.rglob("*.py"))


_ALL_CODE_AS_IMPORTED = _all_code()


@cache
def _own_code() -> str:
    files = [file for folder in _FITTING_CODE for file in (_PACKAGE / folder).rglob("*.py")]
    return _content([_PACKAGE / "arrays.py", *files])


@cache
def _as_imported(kind: type) -> list[str]:
    return _code_of(kind)


def _code_of(kind: type) -> list[str]:
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    return [_package(name) for name in sorted(packages - {"cadrisk", *sys.stdlib_module_names})]


def _package(name: str) -> str:
    """An installed package is known by its version. The user's own code is known by its text."""
    module = sys.modules[name]
    file = Path(getattr(module, "__file__", None) or "")
    if file.is_relative_to(sysconfig.get_path("purelib")) and hasattr(module, "__version__"):
        return str(module.__version__)
    if hasattr(module, "__path__"):
        return _content(file for folder in module.__path__ for file in Path(folder).rglob("*.py"))
    # A lone module may import its neighbours.
    packages = [marker.parent for marker in file.parent.glob("*/__init__.py")]
    return _content(
        [*file.parent.glob("*.py"), *(one for folder in packages for one in folder.rglob("*.py"))]
    )

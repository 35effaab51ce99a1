"""Someone else's fitted estimator, in skops' format. Only trusted classes are imported."""

import inspect
import os
from pkgutil import resolve_name
from typing import Any

from cadrisk.errors import listing

VARIABLE = "CADRISK_TRUSTED_PACKAGES"
# Of these, the classes are trusted. Their functions are not, as some of them touch files or the network.
_LIBRARIES = ("sklearn", "imblearn", "catboost", "xgboost", "lightgbm", "scipy", "numpy", "collections")
_HARMLESS_FUNCTIONS = ("sklearn.feature_selection.", "sklearn.utils.validation.")


class Untrusted(Exception):
    def __init__(self, types: list[str]) -> None:
        packages = ",".join(sorted({name.partition(".")[0] for name in types}))
        super().__init__(
            f"it holds the untrusted types {listing(types, 3)}. "
            f"If you trust it, set the environment variable {VARIABLE}={packages}"
        )


def dump(estimator: Any) -> bytes:
    import skops.io

    return skops.io.dumps(estimator)


def load(stored: bytes, *, trust_everything: bool = False) -> Any:
    """Raises Untrusted before anything is imported from a package that the user has not named."""
    import skops.io

    types = skops.io.get_untrusted_types(data=stored)
    untrusted = [name for name in types if not trust_everything and not _is_trusted(name)]
    if untrusted:
        raise Untrusted(untrusted)
    return skops.io.loads(stored, trusted=types)


def _is_trusted(name: str) -> bool:
    package = name.partition(".")[0]
    if package in os.environ.get(VARIABLE, "").split(",") or name.startswith(_HARMLESS_FUNCTIONS):
        return True
    return package in _LIBRARIES and inspect.isclass(resolve_name(name))

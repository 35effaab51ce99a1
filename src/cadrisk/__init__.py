"""Develop, validate and explain coronary artery disease risk models from clinical tables."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"
__all__ = ["UCI_TABLE", "Run", "UserError", "compare", "export", "load_model", "predict", "run", "validate"]

if TYPE_CHECKING:
    from cadrisk.commands.compare import compare
    from cadrisk.commands.export import export
    from cadrisk.commands.predict import load_model, predict
    from cadrisk.commands.run import run
    from cadrisk.commands.validate import validate
    from cadrisk.config.locations import UCI_TABLE
    from cadrisk.errors import UserError
    from cadrisk.store.runs import Run

logging.getLogger("cadrisk").addHandler(logging.NullHandler())  # the Python API prints nothing

_HOMES = {
    "UCI_TABLE": "config.locations",
    "Run": "store.runs",
    "UserError": "errors",
    "load_model": "commands.predict",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `cadrisk --help` does not wait for scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module 'cadrisk' has no attribute {name!r}")
    return getattr(import_module(f"cadrisk.{_HOMES.get(name, f'commands.{name}')}"), name)

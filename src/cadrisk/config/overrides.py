"""Command-line overrides in Hydra's grammar, except that paths, names and levels stay text."""

import re
from pathlib import Path
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

from cadrisk.errors import UserError

FOLDER_KEYS = ("hydra.run.dir", "hydra.sweep.dir")

# Hydra would read `No` as false and `1.10` as a number, and refuse `données (1).csv`.
_ONE_TEXT = re.compile(
    r"dataset\.(path|target|patient_id|site|sheet|title|label|time|start|encoding|columns\..*\.(label|unit))"
    r"|validation\.(date|cutoff)|hydra\.(run|sweep)\.dir|.*\.derive\..*|models\..*\.risk"
)
_TEXT_OR_LIST = re.compile(r"dataset\..*|.*\.(by|columns|features|quantile|markers)")
_ESTIMATOR_PARAMETER = re.compile(r"(models\..*|augmentation)\.(params|grid)\..*")
_FUNCTION = re.compile(r"(choice|glob|range|interval|sort|shuffle|tag)\((.*)\)", re.DOTALL)


def split(override: str) -> tuple[str, str]:
    """An override's key and value as typed. `+` is allowed but never needed; `~key` is `key=null`."""
    key, equals, value = override.lstrip("+").partition("=")
    if key.startswith("~"):
        return key[1:], "null"
    if not equals or not key:
        raise UserError(f"Cannot read '{override}': a setting is written key=value, as in seed=1.")
    return key, value


def is_parameter(key: str) -> bool:
    """Whether `key` is handed to an estimator or a sampler, whatever it is called."""
    return bool(_ESTIMATOR_PARAMETER.fullmatch(key))


def takes_text(key: str) -> bool:
    """Whether the values of `key` are paths, names, levels or formulas."""
    return not is_parameter(key) and bool(_ONE_TEXT.fullmatch(key) or _TEXT_OR_LIST.fullmatch(key))


def names_a_file(key: str, value: str) -> bool:
    """Such a value is never split into a sweep."""
    try:
        return key in FOLDER_KEYS or (key == "dataset.path" and Path(value).expanduser().exists())
    except OSError:  # too long for a file's name
        return False


def sweep_function(key: str, value: str) -> re.Match[str] | None:
    """The name and arguments, if a text is one of Hydra's sweeps and not a name such as `range(mm)`."""
    call = _FUNCTION.fullmatch(value)
    if not call or names_a_file(key, value):
        return None
    if call[1] in ("choice", "glob"):
        return call
    try:
        return call if by_hydra(key, value).is_sweep_override() else None
    except UserError:
        return None


def parse(key: str, value: str) -> Any:
    """The one value that `value` stands for under `key`."""
    if value == "null":
        return None
    if takes_text(key):
        return _text(key, value)
    override = by_hydra(key, value)
    if override.is_sweep_override():
        raise UserError(f"{key}={value} has several values. Add -m for a sweep, or write a list: [{value}].")
    return override.value()


def by_hydra(key: str, value: str) -> Override:
    """`value` as Hydra's grammar reads it. `key` is only for the message."""
    try:
        return OverridesParser.create().parse_override(f"key={value}")
    except HydraException as error:
        raise UserError(f"Cannot read the value in {key}={value}. If it is text, quote it.") from error


def _text(key: str, value: str) -> Any:
    if sweep_function(key, value):
        raise UserError(f"{key}={value} has several values. Add -m for a sweep, or quote it if it is a name.")
    if value.startswith(("[", "{")) and not _ONE_TEXT.fullmatch(key):
        try:
            return _with_tight_pairs(yaml.load(value, yaml.BaseLoader))
        except yaml.YAMLError as error:
            raise UserError(f"Cannot read the list in {key}. Quote each name: \"['a:b','c']\".") from error
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return value[1:-1] if is_quoted else value


def _with_tight_pairs(value: Any) -> Any:
    """Hydra needs no space in `{1:male}`, which YAML takes for one key without a value."""
    if isinstance(value, list):
        return list(map(_with_tight_pairs, value))
    if not isinstance(value, dict):
        return value
    pairs = [key.split(":", 1) if ":" in key and item == "" else (key, item) for key, item in value.items()]
    return {key: _with_tight_pairs(item) for key, item in pairs}

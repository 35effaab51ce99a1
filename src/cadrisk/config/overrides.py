"""Command-line overrides in Hydra's grammar, except that paths, names and levels stay text."""

import re
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from cadrisk.errors import UserError

# Hydra would read `No` as false and `010` as a number, and refuse `données (1).csv`.
_ONE_TEXT = re.compile(
    r"dataset\.(path|target|patient_id|site|sheet|title|label|columns\..*\.(label|unit))"
    r"|validation\.(date|cutoff)|hydra\.(run|sweep)\.dir|.*\.derive\..*"
)
_TEXTS = re.compile(r"dataset\..*|.*\.(by|columns|features|quantile)")


def split(override: str) -> tuple[str, str]:
    """An override's key and value as typed. `+` is allowed but never needed; `~key` is `key=null`."""
    key, equals, value = override.lstrip("+").partition("=")
    if key.startswith("~"):
        return key[1:], "null"
    if not equals or not key:
        raise UserError(f"Cannot read '{override}': a setting is written key=value, as in seed=1.")
    return key, value


def parse(key: str, value: str) -> Any:
    if value == "null":
        return None
    if _ONE_TEXT.fullmatch(key):
        return _unquoted(value)
    if _TEXTS.fullmatch(key):
        return _texts(key, value) if value.startswith(("[", "{")) else _unquoted(value)
    override = _hydra(key, value)
    if override.is_sweep_override():
        raise UserError(f"{key}={value} has several values. Add -m for a sweep, or write a list: [{value}].")
    return override.value()


def expand(overrides: list[str]) -> list[list[str]]:
    """The overrides of each job in a sweep."""
    axes = [[f"{key}={one}" for one in _swept(key, value)] for key, value in map(split, overrides)]
    return [list(job) for job in product(*axes)]


def _swept(key: str, value: str) -> list[str]:
    if _ONE_TEXT.fullmatch(key) or _TEXTS.fullmatch(key):
        if key.startswith("hydra.") or (key == "dataset.path" and Path(value).expanduser().exists()):
            return [value]
        nodes = _yaml(key, f"[{value}]", yaml.compose).value if "," in value else []
        return [f"[{value}]"[node.start_mark.index : node.end_mark.index] for node in nodes] or [value]
    override = _hydra(key, value)
    if override.is_sweep_override() and not override.is_discrete_sweep():
        raise UserError(f"{key}={value} is not a set of values. Write a,b,c or range(start,stop).")
    return list(override.sweep_string_iterator()) if override.is_sweep_override() else [value]


def _hydra(key: str, value: str) -> Any:
    try:
        return OverridesParser.create().parse_override(f"key={value}")
    except HydraException as error:
        raise UserError(f"Cannot read the value in {key}={value}. If it is text, quote it.") from error


def _texts(key: str, value: str) -> Any:
    return _yaml(key, value, yaml.load)


def _yaml(key: str, value: str, read: Any) -> Any:
    try:
        return read(value, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise UserError(f"Cannot read the list in {key}. Quote each name: \"['a:b','c']\".") from error


def _unquoted(value: str) -> str:
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return value[1:-1] if quoted else value

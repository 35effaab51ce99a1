"""`${key}` in a setting, which OmegaConf resolves once all the layers are merged."""

import re
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from cadrisk.config.catalogue import Tree
from cadrisk.config.overrides import FOLDER_KEYS, takes_text
from cadrisk.errors import UserError

_OPENING = re.compile(r"(\\*)\$\{")


def protect_text(value: Any, key: str = "", *, as_text: bool = False) -> Any:
    """Escape `${` in the paths, names and levels of `value`, which stands under the dotted `key`."""
    as_text = as_text or (takes_text(key) and key not in FOLDER_KEYS)
    if isinstance(value, dict):
        return {
            name: protect_text(inner, f"{key}.{name}".removeprefix("."), as_text=as_text)
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return [protect_text(item, key, as_text=as_text) for item in value]
    if as_text and isinstance(value, str):
        return _OPENING.sub(r"\1\1\\${", value)
    return value


def resolve(tree: Tree) -> Any:
    """`tree` with every reference replaced by its value."""
    if "${" not in repr(tree):  # OmegaConf is slow to take in a wide table's columns
        return tree
    try:
        return OmegaConf.to_container(OmegaConf.create(tree), resolve=True)
    except OmegaConfBaseException as error:
        reason = str(error).partition("\n")[0]
        raise UserError(f"{error.full_key}: cannot resolve its ${{...}}. {reason}") from error

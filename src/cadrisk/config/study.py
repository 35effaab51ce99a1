"""A study file: YAML whose values are read as they would be on the command line."""

import re
from pathlib import Path
from typing import Any

import yaml
from yaml.constructor import SafeConstructor

from cadrisk.config import overrides as grammar
from cadrisk.config.catalogue import Tree
from cadrisk.config.encoding import decode
from cadrisk.errors import UserError

_NULL = "tag:yaml.org,2002:null"
_BOOL = "tag:yaml.org,2002:bool"
_MAYBE_NUMBER = re.compile(r"[-+]?(\.?\d[\d._]*(e[-+]?\d+)?|\.?inf|\.?nan)", re.IGNORECASE | re.ASCII)


def read_study(path: Path) -> Tree:
    """The settings in the study file at `path`. Its `dataset.path` starts from the file's own folder."""
    try:
        root = yaml.compose(decode(path.read_bytes()), yaml.SafeLoader)
        study = _value(root, "") if isinstance(root, yaml.MappingNode) else None
    except OSError as error:
        raise UserError(f"Cannot open the study file {path}: {error.strerror}.") from error
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    except RecursionError:
        raise UserError(f"{path} has a setting that contains itself.") from None
    if study is None:
        raise UserError(f"{path} holds no settings. `cadrisk init` writes a study file to start from.")
    if isinstance(study.get("dataset"), dict):
        dataset = _without_blanks(study["dataset"])
        if isinstance(dataset.get("path"), str):
            dataset["path"] = str(path.parent / Path(dataset["path"]).expanduser())
        study["dataset"] = dataset
    return study


def _value(node: yaml.Node, key: str, *, as_text: bool = False) -> Any:
    """What `node` means under the dotted `key`. All that lies under a key that takes text is text."""
    as_text = as_text or grammar.takes_text(key)
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, key, as_text=as_text)
    if isinstance(node, yaml.SequenceNode):
        return [_item(item, key, as_text=as_text) for item in node.value]
    if node.tag == _NULL:
        return None
    return node.value if as_text else _scalar(node, key)


def _item(node: yaml.Node, key: str, *, as_text: bool) -> Any:
    if as_text and isinstance(node, yaml.ScalarNode):
        return node.value  # in a list of levels, even `null` is one
    return _value(node, key, as_text=as_text)


def _mapping(node: yaml.MappingNode, key: str, *, as_text: bool) -> dict[Any, Any]:
    SafeConstructor().flatten_mapping(node)  # `<<: *anchor`
    mapping = {}
    for name_node, value_node in node.value:
        if not isinstance(name_node, yaml.ScalarNode):
            raise yaml.MarkedYAMLError(problem="a key must be a name", problem_mark=name_node.start_mark)
        # Only an estimator has a use for keys that are numbers, as in `class_weight`.
        name = _scalar(name_node, key) if grammar.is_parameter(key) else name_node.value
        mapping[name] = _value(value_node, f"{key}.{name}".removeprefix("."), as_text=as_text)
    return mapping


def _scalar(node: yaml.Node, key: str) -> Any:
    is_quoted = isinstance(node, yaml.ScalarNode) and node.style
    if is_quoted:
        return node.value
    if node.tag == _BOOL:
        return SafeConstructor.bool_values[node.value.lower()]
    if _MAYBE_NUMBER.fullmatch(node.value):
        return grammar.by_hydra(key, re.sub(r"\.(?=inf|nan)", "", node.value, flags=re.IGNORECASE)).value()
    return node.value


def _without_blanks(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    return {key: _without_blanks(value) for key, value in tree.items() if value not in ("", None)}

"""Hydra composes the groups and the experiment; the study file and then the overrides go on top."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError

from cadrisk.config import overrides as grammar
from cadrisk.config.catalogue import Catalogue, Tree, merge, merge_model, selection
from cadrisk.config.dataset import DatasetConfig
from cadrisk.config.encoding import decode
from cadrisk.config.locations import CONF
from cadrisk.config.schema import Config
from cadrisk.errors import UserError, suggestion

GROUPS = ("experiment", "dataset", "preprocessing", "augmentation", "search", "validation")
LISTS = ("models", "analyses")


@dataclass(frozen=True)
class Job:
    config: Config
    folder: Path | None


def compose(overrides: Sequence[str] = (), study: Path | None = None, config_dir: Path | None = None) -> Job:
    catalogue = Catalogue(config_dir)
    typed = [_layer(*grammar.split(override)) for override in overrides]
    # Whole lists first, so that `models.x.grid...` may stand before `models=[x]`.
    typed.sort(key=lambda layer: not any(isinstance(layer.get(key), list) for key in LISTS))
    layers = [*(_study_layers(study) if study else []), *typed]

    chosen = {key: v for layer in layers for key, v in layer.items() if key in GROUPS and isinstance(v, str)}
    if any(isinstance(given := layer.get("dataset"), dict) and "path" in given for layer in layers):
        chosen.setdefault("dataset", "file")
    tree = _compose_groups(chosen, catalogue)
    tree["name"] = chosen.get("experiment") or (study.stem if study else chosen.get("dataset", "uci"))
    for layer in layers:
        tree = _apply(tree, {k: v for k, v in layer.items() if not (k in GROUPS and isinstance(v, str))})

    folder = _run_folder(tree.pop("hydra", {}))
    tree["models"] = {name: catalogue.model(name, own, tree) for name, own in tree["models"].items()}
    tree["analyses"] = {name: catalogue.analysis(name, own) for name, own in tree["analyses"].items()}
    try:
        return Job(Config.model_validate(tree), folder)
    except ValidationError as error:
        raise UserError(explain(error)) from error


def describe(config: Config, package: str | None) -> str:
    tree = config.model_dump(mode="json")
    for key in package.split(".") if package else ():
        if not isinstance(tree, dict) or key not in tree:
            raise UserError(
                f"--package: there is no '{key}'. {suggestion(key, tree if isinstance(tree, dict) else ())}"
            )
        tree = tree[key]
    return yaml.safe_dump(tree, sort_keys=False, allow_unicode=True)


def dataset_settings(overrides: Sequence[str], base: Tree | None = None) -> DatasetConfig:
    """For the commands that read a file without running a study."""
    tree = base or {}
    for key, value in map(grammar.split, overrides):
        if not key.startswith("dataset."):
            raise UserError(f"{key}: this command takes only dataset.* settings.")
        tree = merge(tree, _layer(key, value)["dataset"])
    try:
        return DatasetConfig.model_validate(tree)
    except ValidationError as error:
        raise UserError(explain(error, "dataset")) from error


def explain(error: ValidationError, prefix: str = "") -> str:
    """Pydantic's complaint in one line, about the run's setting and not a model's copy of it."""
    first, *others = sorted(error.errors(), key=lambda problem: problem["loc"][:1] == ("models",))
    keys = [str(part) for part in first["loc"] if "[" not in str(part)]
    place = ".".join([prefix, *keys]).strip(".") or "Config"
    if first["type"] == "value_error":
        return f"{place}: {first['ctx']['error']}"
    message = f"{place}: {first['msg']}"
    if "literal[" in str(first["loc"][-1:]) and others:
        message += f" or a number ({others[0]['msg'].lower()})"
    return message if first["type"] == "missing" else f"{message}, not {first['input']!r}."


def _compose_groups(chosen: dict[str, str], catalogue: Catalogue) -> Tree:
    for group, name in chosen.items():
        catalogue.find(group, name)
    search_path = ",".join(f"'file://{folder.as_posix()}'" for folder in catalogue.folders[1:])
    try:
        with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
            choices = [f"{group}={name}" for group, name in chosen.items()]
            composed = hydra.compose("config", [*choices, f"hydra.searchpath=[{search_path}]"])
        tree: Any = OmegaConf.to_container(composed, resolve=True)
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        raise UserError(f"The config files cannot be combined: {error}") from error

    # Hydra lets an experiment's values outlive the group they were meant for. The user's choice wins.
    for group in chosen.keys() - {"experiment"}:
        own = catalogue.read(group, chosen[group])
        tree[group] = merge(tree[group], own) if group in ("search", "validation") else own
    if "dataset" in chosen:
        tree["published"] = None
    return tree | {key: selection(tree[key], key) for key in LISTS}


def _layer(key: str, value: str) -> Tree:
    parsed = grammar.parse(key, value)
    if key in LISTS and not isinstance(parsed, list):
        parsed = [parsed] if parsed else []
    if key in GROUPS and not isinstance(parsed, dict):
        parsed = "none" if parsed is None else str(parsed)
    path = key.split(".")
    if path[:2] == ["dataset", "columns"] and len(path) > 4 and "levels" not in path[:-1]:
        path = [*path[:2], ".".join(path[2:-1]), path[-1]]  # a column's name may hold dots
    return reduce(lambda inner, name: {name: inner}, reversed(path), parsed)


def _apply(tree: Tree, layer: Tree) -> Tree:
    merged = merge(tree, layer)
    for key in layer.keys() & LISTS:
        given = selection(layer[key], key)
        if isinstance(layer[key], dict):
            for name in given.keys() - tree[key]:
                raise UserError(
                    f"{key}.{name}: '{name}' is not in {key}=[...]. {suggestion(name, tree[key])}"
                )
            given = {name: given.get(name, {}) for name in tree[key]}
        combine = merge_model if key == "models" else merge
        merged[key] = {name: combine(tree[key].get(name, {}), own) for name, own in given.items()}
    if isinstance(layer.get("models"), list) and "explain" not in layer and isinstance(tree["explain"], list):
        merged["explain"] = [name for name in tree["explain"] if name in merged["models"]]
    return merged


def _study_layers(path: Path) -> list[Tree]:
    try:
        text = decode(path.read_bytes())
        study, as_text = yaml.safe_load(text), yaml.load(text, yaml.BaseLoader)
    except OSError as error:
        raise UserError(f"Cannot open the study file {path}: {error.strerror}.") from error
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(study, dict):
        raise UserError(f"{path} holds no settings. `cadrisk init` writes a study file to start from.")
    if isinstance(study.get("dataset"), dict):
        study["dataset"] = dataset = _without_blanks(as_text["dataset"])
        if isinstance(dataset.get("path"), str):
            dataset["path"] = str(path.parent / Path(dataset["path"]).expanduser())
    return [study]


def _without_blanks(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    return {key: _without_blanks(value) for key, value in tree.items() if value not in ("", "null", "~")}


def _run_folder(settings: Any) -> Path | None:
    match settings:
        case {"run": {"dir": str(folder)}} if len(settings) == 1:
            return Path(folder).expanduser()
        case {} if not settings:
            return None
    raise UserError("Of Hydra's own settings, a run takes hydra.run.dir; the others belong to sweeps (-m).")

"""Hydra composes the groups and the experiment; the study file and then the overrides go on top."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from cadrisk.config import overrides as grammar
from cadrisk.config.catalogue import GROUPS, LISTS, Catalogue, Tree, merge, merge_model, selection
from cadrisk.config.complaints import explain
from cadrisk.config.dataset import DatasetConfig
from cadrisk.config.groups import compose_groups
from cadrisk.config.references import protect_text, resolve
from cadrisk.config.schema import Config
from cadrisk.config.study import read_study
from cadrisk.errors import UserError, refuse_unknown, suggestion

_LIST_ENTRY = re.compile(r"(models|analyses)\.([^.]+)")
_STACK_MEMBER = re.compile(r"models\..*\.members\.[^.]+")


@dataclass(frozen=True)
class Job:
    config: Config
    folder: Path | None


def compose(
    overrides: Sequence[str] = (),
    study: Path | None = None,
    config_dir: Path | None = None,
    *,
    in_sweep: bool = False,
) -> Job:
    """One run's settings, checked.

    Args:
        overrides: `key=value` settings, which win over all others.
        study: A study file, which wins over the experiment.
        config_dir: The user's own experiments, models and so on.
        in_sweep: Whether the job's `folder` is to be that of its sweep.
    """
    typed_keys = {grammar.split(override)[0] for override in overrides}
    if "hydra.sweep.dir" in typed_keys and not in_sweep:
        raise UserError("hydra.sweep.dir belongs to sweeps (-m). A run takes hydra.run.dir.")
    catalogue = Catalogue(config_dir)
    typed, removed = _read_overrides(overrides)
    layers = [protect_text(layer) for layer in ([read_study(study), *typed] if study else typed)]

    chosen = _chosen_groups(layers)
    tree = compose_groups(chosen, catalogue)
    tree["name"] = _name(chosen, study)
    layers = [{key: value for key, value in layer.items() if not _is_choice(key, value)} for layer in layers]
    tree["models"] = _default_models(tree, layers)
    tree.pop("follow_up_models", None)
    tree = reduce(_apply, layers, tree)
    for key, name in removed:
        _remove(tree, key, name)

    tree["models"] = {name: catalogue.model(name, given, tree) for name, given in tree["models"].items()}
    tree["analyses"] = {name: catalogue.analysis(name, given) for name, given in tree["analyses"].items()}
    tree["hydra"] = _folder(tree.get("hydra", {}), in_sweep=in_sweep)
    tree = resolve(tree)
    folder = tree.pop("hydra")
    try:
        config = Config.model_validate(tree)
    except ValidationError as error:
        raise UserError(explain(error)) from error
    return Job(config, None if folder is None else Path(str(folder)).expanduser())


def describe(config: Config, package: str | None) -> str:
    """`config` as YAML, or only what stands under the dotted key `package`."""
    tree = config.model_dump(mode="json")
    for key in package.split(".") if package else ():
        known = tree if isinstance(tree, dict) else {}
        refuse_unknown([key], known, "--package")
        tree = known[key]
    return yaml.safe_dump(tree, sort_keys=False, allow_unicode=True)


def dataset_settings(overrides: Sequence[str], base: Tree | None = None) -> DatasetConfig:
    """`overrides` on top of `base`, for the commands that read a file without running a study."""
    tree = base or {}
    for key, value in map(grammar.split, overrides):
        if not key.startswith("dataset."):
            raise UserError(f"{key}: this command takes only dataset.* settings.")
        tree = merge(tree, _layer(key, value)["dataset"])
    try:
        return DatasetConfig.model_validate(tree)
    except ValidationError as error:
        raise UserError(explain(error, "dataset")) from error


def _read_overrides(overrides: Sequence[str]) -> tuple[list[Tree], list[tuple[str, str]]]:
    """A layer for each override, and apart from them the entries to remove, as (list, name)."""
    layers = []
    removed = []
    for key, value in map(grammar.split, overrides):
        if value == "null" and (entry := _LIST_ENTRY.fullmatch(key)):
            removed.append((entry[1], entry[2]))
        elif value == "null" and _STACK_MEMBER.fullmatch(key):
            raise UserError(f"{key}: to leave a member out, give the stack's `levels` without it.")
        else:
            layers.append(_layer(key, value))
    # Whole lists first, so that `models.x.grid...` may stand before `models=[x]`.
    layers.sort(key=lambda layer: not any(isinstance(layer.get(key), list) for key in LISTS))
    return layers, removed


def _layer(key: str, value: str) -> Tree:
    parsed = grammar.parse(key, value)
    if key in LISTS and not isinstance(parsed, list):
        parsed = [parsed] if parsed else []
    if key in GROUPS and not isinstance(parsed, dict):
        parsed = "none" if parsed is None else str(parsed)
    path = key.split(".")
    if path[:2] == ["dataset", "columns"] and len(path) > 4 and "levels" not in path[:-1]:
        path = [*path[:2], ".".join(path[2:-1]), path[-1]]  # a column's name may hold dots
    for name in reversed(path):
        parsed = {name: parsed}
    return parsed


def _is_choice(key: str, value: Any) -> bool:
    return key in GROUPS and isinstance(value, str)


def _dataset_layers(layers: list[Tree]) -> list[Tree]:
    return [layer["dataset"] for layer in layers if isinstance(layer.get("dataset"), dict)]


def _chosen_groups(layers: list[Tree]) -> dict[str, str]:
    chosen = {key: value for layer in layers for key, value in layer.items() if _is_choice(key, value)}
    if any("path" in dataset for dataset in _dataset_layers(layers)):
        chosen.setdefault("dataset", "file")
    return chosen


def _name(chosen: dict[str, str], study: Path | None) -> str:
    if "experiment" in chosen:
        return chosen["experiment"]
    if study:
        return protect_text(study.stem, as_text=True)
    return chosen.get("dataset", "uci")


def _default_models(tree: Tree, layers: list[Tree]) -> Tree:
    """A list of models in any layer replaces these."""
    dataset: Tree = reduce(merge, _dataset_layers([tree, *layers]), {})
    if dataset.get("time") and "follow_up_models" in tree:
        return selection(tree["follow_up_models"], "follow_up_models")
    return tree["models"]


def _apply(tree: Tree, layer: Tree) -> Tree:
    if "follow_up_models" in layer:
        raise UserError("follow_up_models is only the default of models. Set models.")
    merged = merge(tree, layer)
    for key in layer.keys() & LISTS:
        given = selection(layer[key], key)
        if isinstance(layer[key], dict):
            _check_listed(given, tree, key)
            given = {name: given.get(name, {}) for name in tree[key]}
        combine = merge_model if key == "models" else merge
        merged[key] = {name: combine(tree[key].get(name, {}), settings) for name, settings in given.items()}
    if isinstance(layer.get("models"), list) and "explain" not in layer and isinstance(tree["explain"], list):
        merged["explain"] = [name for name in tree["explain"] if name in merged["models"]]
    return merged


def _remove(tree: Tree, key: str, name: str) -> None:
    _check_listed([name], tree, key)
    del tree[key][name]
    if key == "models" and isinstance(tree["explain"], list):
        tree["explain"] = [explained for explained in tree["explain"] if explained != name]


def _check_listed(given: Iterable[str], tree: Tree, key: str) -> None:
    if unlisted := [name for name in given if name not in tree[key]]:
        name = unlisted[0]
        raise UserError(f"{key}.{name}: '{name}' is not in {key}=[...]. {suggestion(name, tree[key])}")


def _folder(settings: Any, *, in_sweep: bool) -> str | None:
    """The folder that Hydra's `settings` name, with its references unresolved."""
    given = _flattened(settings, "hydra")
    if others := [key for key in given if key not in grammar.FOLDER_KEYS]:
        raise UserError(
            f"{others[0]}: of Hydra's own settings, cadrisk takes hydra.run.dir and hydra.sweep.dir, "
            "and on the command line of a sweep (-m) those of its launcher."
        )
    run_folder = given.get("hydra.run.dir")
    if not in_sweep:
        return run_folder
    if sweep_folder := given.get("hydra.sweep.dir"):
        return sweep_folder
    if "${" in str(run_folder):
        raise UserError("hydra.run.dir may differ between the jobs. Name their folder with hydra.sweep.dir.")
    return run_folder


def _flattened(tree: Any, key: str) -> dict[str, Any]:
    if not isinstance(tree, dict):
        return {key: tree}
    flat: dict[str, Any] = {}
    for name, inner in tree.items():
        flat |= _flattened(inner, f"{key}.{name}")
    return flat

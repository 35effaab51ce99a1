"""Hydra's part of composing: the defaults, the chosen groups and the experiment."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException
from hydra.version import VersionBase
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from cadrisk.config.catalogue import LISTS, Catalogue, Tree, merge, selection
from cadrisk.config.locations import CONF
from cadrisk.errors import UserError


def compose_groups(chosen: dict[str, str], catalogue: Catalogue) -> Tree:
    """The settings that `chosen`, as {group: name}, stands for. `${...}` is left to be resolved last."""
    for group, name in chosen.items():
        catalogue.find(group, name)
    if own_folders := catalogue.folders[1:]:
        tree = _by_hydra(chosen, own_folders)
        tree["hydra"] = _changed(tree["hydra"], _by_hydra({}, own_folders)["hydra"])
        for bookkeeping in ("runtime", "overrides"):
            tree["hydra"].pop(bookkeeping, None)
        tree["hydra"].get("job", {}).pop("override_dirname", None)
    else:
        files = tuple(path.read_bytes() for path in CONF.rglob("*.yaml"))
        tree = deepcopy(_built_in(tuple(chosen.items()), files))

    # Hydra lets an experiment's values outlive the group they were meant for. The user's choice wins.
    for group in chosen.keys() - {"experiment"}:
        settings = catalogue.read(group, chosen[group])
        tree[group] = merge(tree[group], settings) if group in ("search", "validation") else settings
    if "dataset" in chosen:
        tree["published"] = None
    if "experiment" in chosen and catalogue.sets("experiment", chosen["experiment"], "models"):
        tree.pop("follow_up_models", None)
    return tree | {key: selection(tree[key], key) for key in LISTS}


@cache
def _built_in(chosen: tuple[tuple[str, str], ...], files: tuple[bytes, ...]) -> Tree:
    """Hydra is slow, and the jobs of a sweep mostly choose alike. An edit to the `files` composes again."""
    tree = _by_hydra(dict(chosen), [])
    del tree["hydra"]  # no built-in file sets any
    return tree


def _by_hydra(chosen: dict[str, str], own_folders: list[Path]) -> Any:
    places = [QuotedString(f"file://{folder.as_posix()}", Quote.single) for folder in own_folders]
    overrides = [f"{group}={name}" for group, name in chosen.items()]
    overrides.append(f"hydra.searchpath=[{','.join(place.with_quotes() for place in places)}]")
    try:
        with _apart_from_the_users_hydra(), hydra.initialize_config_dir(str(CONF), version_base="1.3"):
            return OmegaConf.to_container(hydra.compose("config", overrides, return_hydra_config=True))
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        raise UserError(f"The config files cannot be combined: {error}") from error


@contextmanager
def _apart_from_the_users_hydra() -> Iterator[None]:
    """Hydra has one state for the whole process, and the caller may be a Hydra app."""
    app = GlobalHydra.instance().hydra
    version_base = VersionBase.instance().version_base
    job_name = JobRuntime().get("name")
    GlobalHydra.instance().clear()
    try:
        yield
    finally:
        GlobalHydra.instance().hydra = app
        VersionBase.instance().version_base = version_base
        JobRuntime().set("name", job_name)


def _changed(settings: Any, defaults: Any) -> Any:
    if not (isinstance(settings, dict) and isinstance(defaults, dict)):
        return settings
    differing = (key for key in settings if settings[key] != defaults.get(key))
    return {key: _changed(settings[key], defaults.get(key)) for key in differing}

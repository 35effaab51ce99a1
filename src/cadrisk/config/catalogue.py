"""The YAML files that can be chosen by name, and the models and analyses they define."""

import re
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from cadrisk.config.locations import CONF
from cadrisk.errors import UserError, refuse_unknown, suggestion

Tree = dict[str, Any]

# One file is chosen from each group, and any number for each list.
GROUPS = ("experiment", "dataset", "preprocessing", "augmentation", "search", "validation")
LISTS = ("models", "analyses")


def merge(base: Any, over: Any) -> Any:
    """Mappings merge key by key; anything else is replaced."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: merge(base.get(key), value) for key, value in over.items()}


def merge_model(base: Tree, over: Tree) -> Tree:
    """As `merge`, but a parameter that `over` fixes leaves the grid."""
    fixed = over.get("params")
    if isinstance(fixed, dict):
        base = merge(base, {"grid": dict.fromkeys(fixed)})
    return merge(base, over)


def selection(entries: Any, key: str) -> dict[str, Tree]:
    """A list of names, or of {name: settings}, as one mapping."""
    chosen: dict[str, Any] = {}
    for entry in entries if isinstance(entries, list) else [entries or {}]:
        chosen |= entry if isinstance(entry, dict) else {str(entry): {}}
    for name, settings in chosen.items():
        if not isinstance(settings, dict | None):
            raise UserError(f"{key}.{name} takes settings, as in {key}.{name}.KEY=VALUE.")
    return {name: settings or {} for name, settings in chosen.items()}


class Catalogue:
    """The built-in files, and those in the user's `config_dir`."""

    def __init__(self, config_dir: Path | None = None) -> None:
        self.folders = [CONF]
        if config_dir is None:
            return
        if not config_dir.is_dir():
            raise UserError(f"--config-dir {config_dir} is not a folder.")
        files = config_dir.glob("*/*.yaml")
        if clashing := [path for path in files if (CONF / path.relative_to(config_dir)).exists()]:
            raise UserError(f"{clashing[0]} has the name of a built-in file. Rename it.")
        self.folders.append(config_dir.resolve())

    def files(self, group: str) -> dict[str, Path]:
        return {path.stem: path for top in self.folders for path in sorted(top.glob(f"{group}/*.yaml"))}

    def find(self, group: str, name: str) -> Path:
        files = self.files(group)
        refuse_unknown([name], files, group)
        return files[name]

    def about(self, group: str) -> dict[str, str]:
        """Each file's first comment."""
        comments = {
            name: re.search(r"^# (?!@)(.*)", path.read_text("utf-8"), re.M)
            for name, path in self.files(group).items()
        }
        return {name: comment[1] if comment else "" for name, comment in comments.items()}

    def read(self, group: str, name: str) -> Tree:
        """A file's settings, on top of those of the siblings that its defaults list names."""
        tree = self._load(group, name)
        base: Tree = {}
        for sibling in tree.pop("defaults", []):
            if sibling != "_self_":
                base = merge(base, self.read(group, sibling))
        return merge(base, tree)

    def sets(self, group: str, name: str, key: str) -> bool:
        """Whether a file, or a sibling that it builds on, has the setting `key`."""
        tree = self._load(group, name)
        siblings = [sibling for sibling in self.files(group) if sibling in tree.get("defaults", [])]
        return key in tree or any(self.sets(group, sibling, key) for sibling in siblings)

    def _load(self, group: str, name: str) -> Any:
        path = self.find(group, name)
        try:
            return OmegaConf.to_container(OmegaConf.load(path))
        except (yaml.YAMLError, OmegaConfBaseException) as error:
            raise UserError(f"{path} is not valid YAML: {error}") from error

    def model(self, name: str, settings: Tree, inherited: Tree) -> Tree:
        """A model in full: its file, then `settings`, with the run's preprocessing and augmentation."""
        tree = merge_model(self.read("models", settings.get("base", name)), settings)
        tree.pop("base", None)
        if settings.get("base") == "given" and "label" not in settings:
            tree["label"] = name
        for group in ("preprocessing", "augmentation"):
            given = tree.get(group) or {}
            tree[group] = (
                self.read(group, given) if isinstance(given, str) else merge(inherited[group], given)
            )
        tree.setdefault("features", inherited.get("features"))
        for key in ("params", "grid"):
            tree[key] = tree.get(key) or {}
        if isinstance(tree["grid"], dict):
            tree["grid"] = {axis: values for axis, values in tree["grid"].items() if values is not None}
        if tree.get("levels"):
            tree["levels"] = self._levels(name, tree)
        return tree

    def _levels(self, name: str, stack: Tree) -> list[Tree]:
        members = selection(stack.pop("members", None), f"models.{name}.members")
        levels = [selection(level, f"models.{name}.levels") for level in stack["levels"]]
        refuse_unknown(members, [member for level in levels for member in level], f"models.{name}.members")
        inherited = stack
        in_full = []
        for level in levels:
            merged = {member: merge_model(level[member], members.get(member, {})) for member in level}
            in_full.append({member: self.model(member, merged[member], inherited) for member in level})
            # Upper levels see the predictions below them, which need neither imputing nor resampling.
            inherited = {"preprocessing": {}, "augmentation": {}}
        return in_full

    def analysis(self, name: str, settings: Tree) -> Tree:
        """An analysis's options: its file, then `settings`."""
        options = self.read("analyses", name)
        if unknown := [key for key in settings if key not in options]:
            raise UserError(f"analyses.{name}: unknown key '{unknown[0]}'. {suggestion(unknown[0], options)}")
        return options | settings

"""The YAML files that can be chosen by name, and the models and analyses they define."""

import re
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf

from cadrisk.config.locations import CONF
from cadrisk.errors import UserError, suggestion

Tree = dict[str, Any]


def merge(base: Any, over: Any) -> Any:
    """Mappings merge key by key; anything else is replaced."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: merge(base.get(key), value) for key, value in over.items()}


def merge_model(base: Tree, over: Tree) -> Tree:
    """As `merge`, but a parameter that `over` fixes leaves the grid."""
    fixed = over.get("params")
    return merge(merge(base, {"grid": dict.fromkeys(fixed)} if isinstance(fixed, dict) else {}), over)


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
    def __init__(self, own_folder: Path | None = None) -> None:
        self.folders = [CONF]
        if own_folder:
            if not own_folder.is_dir():
                raise UserError(f"--config-dir {own_folder} is not a folder.")
            for path in own_folder.glob("*/*.yaml"):
                if (CONF / path.relative_to(own_folder)).exists():
                    raise UserError(f"{path} has the name of a built-in file. Rename it.")
            self.folders.append(own_folder.resolve())

    def files(self, group: str) -> dict[str, Path]:
        return {path.stem: path for top in self.folders for path in sorted(top.glob(f"{group}/*.yaml"))}

    def find(self, group: str, name: str) -> Path:
        files = self.files(group)
        if name not in files:
            raise UserError(f"{group}: there is no '{name}'. {suggestion(name, files)}")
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
        path = self.find(group, name)
        try:
            tree: Any = OmegaConf.to_container(OmegaConf.load(path))
        except yaml.YAMLError as error:
            raise UserError(f"{path} is not valid YAML: {error}") from error
        base: Tree = {}
        for sibling in tree.pop("defaults", []):
            base = base if sibling == "_self_" else merge(base, self.read(group, sibling))
        return merge(base, tree)

    def model(self, name: str, settings: Tree, inherited: Tree) -> Tree:
        """A model in full: its file, then `settings`, with the run's preprocessing and augmentation."""
        tree = merge_model(self.read("models", settings.get("base", name)), settings)
        tree.pop("base", None)
        for group in ("preprocessing", "augmentation"):
            own = tree.get(group) or {}
            tree[group] = self.read(group, own) if isinstance(own, str) else merge(inherited[group], own)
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
        used = [member for level in levels for member in level]
        for member in members.keys() - used:
            raise UserError(f"models.{name}.members: there is no '{member}'. {suggestion(member, used)}")
        # Upper levels see the predictions below them, which need neither imputing nor resampling.
        above: Tree = {"preprocessing": {}, "augmentation": {}}
        return [
            {
                member: self.model(
                    member, merge_model(own, members.get(member, {})), above if depth else stack
                )
                for member, own in level.items()
            }
            for depth, level in enumerate(levels)
        ]

    def analysis(self, name: str, settings: Tree) -> Tree:
        options = self.read("analyses", name)
        for key in settings.keys() - options:
            raise UserError(f"analyses.{name}: unknown key '{key}'. {suggestion(key, options)}")
        return options | settings

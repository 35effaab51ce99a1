"""Wording the questions that stop a run, so that one round of answers settles them all."""

import re
import shlex
from collections import Counter

from cadrisk.config.dataset import DatasetConfig
from cadrisk.findings import Finding, override

_LIST_SETTING = re.compile(r"dataset\.(?:drop|confirm)(?==\[)")


def setting(key: str, value: str) -> str:
    """An override of one value, to paste into a shell."""
    return shlex.quote(f"{key}={value}")


def extended(dataset: DatasetConfig, key: str, names: list[str]) -> str:
    """An override that adds `names` to the list `key` of the dataset's settings."""
    return override(f"dataset.{key}", list(dict.fromkeys([*getattr(dataset, key), *names])))


def in_one_round(findings: list[Finding]) -> tuple[Finding, ...]:
    """The findings, with a hint after the last question if one answer would overwrite another."""
    questions = [position for position, finding in enumerate(findings) if finding.severity == "error"]
    keys = Counter(
        key for position in questions for key in set(_LIST_SETTING.findall(findings[position].message))
    )
    if max(keys.values(), default=0) < 2:
        return tuple(findings)
    last = findings[questions[-1]]
    hinted = last._replace(message=f"{last.message} Where two of your answers set one key, give it one list.")
    return tuple(hinted if finding is last else finding for finding in findings)

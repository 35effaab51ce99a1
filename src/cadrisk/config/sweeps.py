"""From overrides with several values to the overrides of each job."""

import math
import re
from collections.abc import Sequence
from itertools import islice, product

from hydra.core.override_parser.types import Glob, RangeSweep

from cadrisk.config import overrides as grammar
from cadrisk.config.catalogue import GROUPS, LISTS, Catalogue
from cadrisk.errors import UserError

# About the longest job array that Slurm takes by default, and hours of work on one machine.
MOST_JOBS = 1000

# A quote opens only where a value does, so that the apostrophe in a name is a letter.
_TOKEN = re.compile(r"""(?:^|(?<=[,\[({:=]))\s*(?:'[^']*'|"[^"]*")|`[^`]*`|.""", re.DOTALL)


def expand(overrides: Sequence[str], catalogue: Catalogue) -> list[list[str]]:
    """The overrides of each job in a sweep. `glob(...)` chooses among the files of `catalogue`."""
    axes = []
    for override in overrides:
        if override.startswith("~"):
            axes.append([override])
        else:
            key, value = grammar.split(override)
            axes.append([f"{key}={one}" for one in _values(key, value, catalogue)])
    if math.prod(map(len, axes)) > MOST_JOBS:
        raise _too_many_jobs()
    return [list(job) for job in product(*axes)]


def _too_many_jobs() -> UserError:
    return UserError(f"A sweep takes at most {MOST_JOBS:,} jobs, and this one has more. Give fewer values.")


def _values(key: str, value: str, catalogue: Catalogue) -> list[str]:
    if grammar.names_a_file(key, value):
        return [value]
    if grammar.takes_text(key):
        call = grammar.sweep_function(key, value)
        if not call:
            return _between_commas(value)
        if call[1] == "choice":
            return _between_commas(call[2])
        if call[1] != "range":  # the others would read the names as numbers
            raise UserError(f"{key}={value}: list the values of this key, as in {key}=a,b.")
    values = _hydra_values(key, value, catalogue)
    if not values:
        raise UserError(f"{key}={value} holds no value, so there is nothing to run.")
    return values


def _hydra_values(key: str, value: str, catalogue: Catalogue) -> list[str]:
    override = grammar.by_hydra(key, value)
    if not override.is_sweep_override():
        return [value]
    if not override.is_discrete_sweep():
        raise UserError(f"{key}={value} is not a set of values. Write a,b,c or range(start,stop).")
    sweep = override.value()
    if isinstance(sweep, Glob):
        if key not in (*GROUPS, *LISTS):
            raise UserError(f"{key}={value}: glob chooses among the names that `cadrisk list` shows.")
        return sweep.filter(list(catalogue.files(key)))
    if isinstance(sweep, RangeSweep):
        if not sweep.step:
            raise UserError(f"{key}={value}: the step of a range cannot be 0.")
        if len(list(islice(sweep.range(), MOST_JOBS + 1))) > MOST_JOBS:
            raise _too_many_jobs()
    return list(override.sweep_string_iterator())


def _between_commas(text: str) -> list[str]:
    """A comma within quotes or brackets belongs to its value, as in `min(a,b)`."""
    values = [""]
    depth = 0
    for token in _TOKEN.findall(text):
        if token == "," and not depth:
            values.append("")
            continue
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth = max(depth - 1, 0)
        values[-1] += token
    return [value.strip() for value in values] if len(values) > 1 else values

"""The Python API against the released version's, on a small and a large cohort."""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import pandas as pd

from commands import cardio_file
from measure import HERE, RELEASE, ROUNDS, process, released, report, side_by_side

_PATIENTS = (1000, 35_000)  # to develop the model on; it is then used on as many others


def python_api():
    for patients in _PATIENTS:
        if path := cardio_file(rows=2 * patients):
            table = pd.read_csv(path)
            table[:patients].to_csv("first.csv", index=False)
            table[patients:].to_csv("others.csv", index=False)
            _compare(f"{patients:,} patients")


def _compare(cohort):
    rounds = defaultdict(list)
    for path in [released(), HERE] * ROUNDS:
        rounds[path].append(_seconds_of_calls(path))
    ours = pd.DataFrame(rounds[HERE]).median()
    theirs = pd.DataFrame(rounds[released()]).median()
    for call in ours.index:
        report(f"API {call}, {cohort}, against {RELEASE}", side_by_side(ours[call], theirs[call]))


def _seconds_of_calls(path):
    command = (sys.executable, HERE / "rivals/api_calls.py", "first.csv", "others.csv", "seconds.json")
    with tempfile.TemporaryDirectory() as cache:
        process(*command, path=path, CADRISK_CACHE_DIR=cache)
    return json.loads(Path("seconds.json").read_text())

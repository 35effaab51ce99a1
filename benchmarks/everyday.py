"""The everyday waits, as whole processes against the released version: a default run, a rerun, one risk."""

import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import pandas as pd

from cadrisk.config.locations import UCI_TABLE
from commands import cardio_file
from measure import CADRISK, HERE, RELEASE, ROUNDS, Usage, process, released, report, side_by_side


def everyday():
    _default_runs("uci", "dataset=uci")
    _one_patient("uci")
    if sample := cardio_file(rows=7000):
        _default_runs(sample.stem, f"dataset.path={sample}", "dataset.target=cardio")


def _default_runs(cohort, *settings):
    """Each version's last run stays in the folder VERSION/COHORT."""
    cold = defaultdict(list)
    warm = defaultdict(list)
    for version in _alternating():
        command = ("run", *settings, f"hydra.run.dir={version}/{cohort}")
        with tempfile.TemporaryDirectory() as cache:
            cold[version].append(_cadrisk(version, *command, CADRISK_CACHE_DIR=cache))
            warm[version].append(_cadrisk(version, *command, CADRISK_CACHE_DIR=cache))
    _compare(f"Default run on {cohort}", cold, target=1.5)
    _compare(f"Default run on {cohort}, cache warm", warm, target=3)


def _one_patient(cohort):
    pd.read_csv(UCI_TABLE).head(1).to_csv("one.csv", index=False)
    usages = defaultdict(list)
    for version in _alternating():
        usages[version].append(_cadrisk(version, "predict", f"{version}/{cohort}", "one.csv"))
    _compare("predict for one patient", usages, target=2)


def _alternating():
    return [RELEASE, "ours"] * ROUNDS


def _cadrisk(version, *arguments, **variables):
    """Both versions keep their bytecode, as after an install. Only their first round has to compile it."""
    bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(Path("bytecode").resolve())}
    path = released() if version == RELEASE else HERE
    return process(*CADRISK, *arguments, path=path, **bytecode, **variables)


def _compare(what, usages, target):
    ours = _median(usages["ours"])
    theirs = _median(usages[RELEASE])
    ratio = theirs.seconds / ours.seconds
    report(
        f"{what}, against {RELEASE}",
        f"{side_by_side(ours.seconds, theirs.seconds)}; "
        f"{ours.gigabytes:.2f} against {theirs.gigabytes:.2f} GB",
        f"at least {target}x, in no more memory",
        ratio >= target and ours.gigabytes <= theirs.gigabytes,
    )


def _median(usages):
    return Usage(*map(statistics.median, zip(*usages, strict=True)))

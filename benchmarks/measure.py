"""Timing calls and whole processes, and printing a result beside its target."""

import atexit
import io
import os
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import NamedTuple

import psutil

from cadrisk.cohort.load import load_cohort
from cadrisk.config.compose import compose
from cadrisk.engine.pool import Pool
from cadrisk.engine.queue import Engine
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import run_study
from cadrisk.folds.schemes import make_scheme

HERE = Path(__file__).resolve().parent
CADRISK = (sys.executable, "-m", "cadrisk")
RELEASE = "cce6c92"  # the commit that today's speed is compared with
ROUNDS = int(os.environ.get("BENCH_ROUNDS", 3))
_SECONDS_BETWEEN_LOOKS = 0.1  # at a process's memory
missed: list[str] = []


class Usage(NamedTuple):
    seconds: float
    gigabytes: float  # the peak of all its processes together


def seconds(call, times=1):
    """The median of some calls."""
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        call()
        taken.append(time.perf_counter() - start)
    return statistics.median(taken)


def in_turn(*calls):
    """Each call's median seconds over some rounds. They alternate, so that a busy spell slows all alike."""
    rounds = [[seconds(call) for call in calls] for _ in range(ROUNDS)]
    return [statistics.median(taken) for taken in zip(*rounds, strict=True)]


def process(*command, path=HERE, **variables):
    """Runs a command with `path` first on its PYTHONPATH, and with more `variables` in its environment."""
    start = time.perf_counter()
    peak = 0
    paths = os.pathsep.join(filter(None, [str(path), os.environ.get("PYTHONPATH")]))
    child = psutil.Popen(
        list(map(str, command)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": paths} | variables,
    )
    while True:
        try:
            _, errors = child.communicate(timeout=_SECONDS_BETWEEN_LOOKS)
            break
        except subprocess.TimeoutExpired:
            with suppress(psutil.Error):
                family = [child, *child.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
    if child.returncode:
        raise SystemExit(errors.decode())
    return Usage(time.perf_counter() - start, peak / 1e9)


@cache
def released():
    """The sources of RELEASE, unpacked into a temporary folder, for `process(..., path=released())`."""
    folder = Path(tempfile.mkdtemp(prefix="cadrisk-released-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    packed = subprocess.run(
        ["git", "archive", RELEASE], cwd=HERE.parent, stdout=subprocess.PIPE, check=True
    ).stdout
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder, filter="data")
    return folder / "src"


def refitter_of(*overrides, table=None, pool=None):
    """A study in this process with its fitted models, and the cache off. Several workers need a `pool`."""
    config = compose([*overrides, "engine.cache=false"]).config
    cohort = load_cohort(config.dataset, table)
    engine = Engine(config.engine, pool or Pool())
    scheme = make_scheme(config.validation, cohort, config.seed)
    return Refitter(run_study(config, cohort, scheme, engine), engine)


def develop(*overrides, table=None, pool=None):
    return refitter_of(*overrides, table=table, pool=pool).study


def with_pool(benchmark):
    @wraps(benchmark)
    def run():
        with Pool() as pool:
            benchmark(pool)

    return run


def report(what, result, target="", met=True):
    print(f"{what:<58} {result:<52} {target}{'' if met else '  MISSED'}", flush=True)
    if not met:
        missed.append(what)


def side_by_side(ours, theirs):
    return f"{ours:.3g} s against {theirs:.3g} s: {theirs / ours:.2f}x"


def race(what, ours, theirs, target):
    report(what, side_by_side(ours, theirs), f"at least {target}x", theirs / ours >= target)

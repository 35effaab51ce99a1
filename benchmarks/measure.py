"""Timing calls and whole processes, and printing a result beside its target."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from functools import wraps
from pathlib import Path

import psutil

from cadrisk.cohort.load import load_cohort
from cadrisk.config.compose import compose
from cadrisk.engine.pool import Pool
from cadrisk.engine.queue import Engine
from cadrisk.evaluation.evaluation import evaluate
from cadrisk.folds.schemes import make_scheme

HERE = Path(__file__).resolve().parent
CADRISK = (sys.executable, "-m", "cadrisk")
missed: list[str] = []


def seconds(call, times=1):
    """The median of some calls."""
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        call()
        taken.append(time.perf_counter() - start)
    return sorted(taken)[times // 2]


def process(*command):
    """Runs a command, and returns its seconds and the peak gigabytes of all its processes together."""
    start, peak = time.perf_counter(), 0
    environment = os.environ | {"PYTHONPATH": str(HERE)}
    child = psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment
    )
    while True:
        try:
            errors = child.communicate(timeout=0.5)[1]
            break
        except subprocess.TimeoutExpired:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(one.memory_info().rss for one in [child, *child.children(recursive=True)])
                )
    if child.returncode:
        raise SystemExit(errors.decode())
    return time.perf_counter() - start, peak / 1e9


def develop(*overrides, table=None, pool=None):
    """An evaluation in this process, with the cache off. Several workers need a `pool`."""
    config = compose([*overrides, "engine.cache=false"]).config
    cohort, engine = load_cohort(config.dataset, table), Engine(config.engine, pool or Pool())
    return evaluate(config, cohort, make_scheme(config.validation, cohort, config.seed), engine)


def with_pool(benchmark):
    @wraps(benchmark)
    def run():
        with Pool() as pool:
            benchmark(pool)

    return run


def report(what, result, target="", met=True):
    print(f"{what:<58} {result:<52} {target}{'' if met else '  MISSED'}", flush=True)
    missed.extend([] if met else [what])


def race(what, ours, theirs, target):
    result = f"{ours:.3g} s against {theirs:.3g} s: {theirs / ours:.2f}x"
    report(what, result, f"at least {target}x", theirs / ours >= target)

"""Run the named benchmarks, or all but `autogluon`. Exits with status 1 if a target is missed."""

import os
import sys
import tempfile
from contextlib import chdir

import automl
import checks
import commands
import explaining
import fitting
import intervals
import measure
from cadrisk.config.locations import data_folder

DEFAULT = [
    *(fitting.grid, fitting.ten_models, fitting.families, fitting.stack, intervals.bootstrap),
    *(commands.warm_cache, commands.predict, commands.start_up, commands.explanations),
    *(explaining.pdp, explaining.sampling_shap, explaining.lime_stability),
    *(commands.rows, commands.columns, intervals.coverage, checks.checks),
]
BENCHMARKS = {function.__name__: function for function in [*DEFAULT, automl.autogluon]}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
        raise SystemExit(f"There is no benchmark {unknown.pop()}. Choose from: {' '.join(BENCHMARKS)}")
    os.environ["CADRISK_DATA_DIR"] = str(data_folder().resolve())
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["CADRISK_CACHE_DIR"] = folder
        for benchmark in [BENCHMARKS[name] for name in sys.argv[1:]] or DEFAULT:
            benchmark()
    raise SystemExit(bool(measure.missed))

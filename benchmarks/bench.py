"""Run the named benchmarks, or all but `autogluon`. Exits with status 1 if a target is missed."""

import os
import sys
import tempfile
from contextlib import chdir

import checks
import commands
import default_model
import everyday
import explaining
import exports
import fitting
import follow_up
import imputation
import intervals
import measure
import python_api
import racing
import selection
from cadrisk.config.locations import data_folder

SPEED = [
    *(fitting.grid, fitting.separate_folds, fitting.catboost, fitting.ten_models),
    *(fitting.families, fitting.stack, selection.lasso_speed, imputation.imputation_speed),
    *(everyday.everyday, python_api.python_api, exports.exports, intervals.bootstrap),
    *(commands.warm_cache, commands.predict, commands.start_up, commands.explanations),
    *(explaining.pdp, explaining.sampling_shap, explaining.lime_stability),
    *(commands.rows, commands.columns, follow_up.follow_up_at_scale),
]
ACCURACY = [
    *(checks.checks, follow_up.follow_up, selection.selection, imputation.imputation),
    *(racing.search_accuracy, default_model.default_model, intervals.coverage, intervals.follow_up_coverage),
]
DEFAULT = [*SPEED, *ACCURACY]
BENCHMARKS = {function.__name__: function for function in [*DEFAULT, default_model.autogluon]}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
        raise SystemExit(f"There is no benchmark {unknown.pop()}. Choose from: {' '.join(BENCHMARKS)}")
    os.environ["CADRISK_DATA_DIR"] = str(data_folder().resolve())
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for benchmark in [BENCHMARKS[name] for name in sys.argv[1:]] or DEFAULT:
            os.environ["CADRISK_CACHE_DIR"] = tempfile.mkdtemp(dir=folder)  # none may find another's fits
            benchmark()
    raise SystemExit(bool(measure.missed))

"""Rerun the headline experiments with the cache off, and compare them with baseline.json.

The baseline guards the predictions. Its AUCs are pooled over the folds, whichever way an experiment scores.

Usage: regression.py [--update] [EXPERIMENT ...]
"""

import json
import sys
import tempfile
from pathlib import Path

import cadrisk

BASELINE = Path(__file__).with_name("baseline.json")
TOLERANCES = {"roc_auc": 0.005, "brier": 0.005, "accuracy": 0.015, "f1": 0.015}
TOLERANCES |= {"ranked_probability_score": 0.005, "quadratic_kappa": 0.015}
# The main experiment runs in full; of the others, the headline model.
CASES = {
    "catboost_smote": [],
    "augmentation": ["models=[random_forest_regressor]"],
    "feature_groups": ["models=[symptoms_scaled]"],
    "engineered_features": ["models=[gradient_boosting]"],
    "stacking": ["models=[stack_two_levels]"],
    "severity": ["models=[ordinal_logistic]"],
}


def measure(experiment):
    with tempfile.TemporaryDirectory() as folder:
        settings = (f"experiment={experiment}", *CASES[experiment], "analyses=[]", "engine.cache=false")
        run = cadrisk.run(*settings, "validation.scoring=pooled", folder=folder)
        metrics = run.metrics.set_index("metric").estimate
    return {name: round(float(metrics[name]), 4) for name in TOLERANCES if name in metrics}


def main(arguments):
    baseline, moved = json.loads(BASELINE.read_text()), []
    for experiment in [name for name in arguments if name != "--update"] or CASES:
        try:
            measured = measure(experiment)
        except cadrisk.UserError as error:
            if "Could not download" not in str(error):
                raise
            print(f"{experiment}: skipped. {error}")
            continue
        print(f"{experiment}: {measured}")
        if "--update" in arguments:
            baseline[experiment] = measured
            BASELINE.write_text(json.dumps(baseline, indent=2) + "\n")
        moved += [
            f"{experiment}: {name} is {measured.get(name)}, and the "
            f"baseline is {value} (tolerance {TOLERANCES[name]})"
            for name, value in baseline[experiment].items()
            if not abs(measured.get(name, float("nan")) - value) <= TOLERANCES[name]
        ]
    print(*moved or ["Nothing moved."], sep="\n")
    return int(bool(moved))


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))

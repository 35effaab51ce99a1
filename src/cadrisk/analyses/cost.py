"""What each final model costs to train and to use."""

import time

import numpy as np
import pandas as pd

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import Study
from cadrisk.threads import limit_threads


def analyse(study: Study, refitter: Refitter) -> Section:
    thousand = study.cohort.X[np.arange(1000) % len(study.cohort)]
    rows = []
    for name, label in study.labels.items():
        model = refitter.final_model(name)
        with limit_threads(1):
            model.risks(thousand[:1])  # loads its libraries
            start = time.perf_counter()
            model.risks(thousand)
            predicting = time.perf_counter() - start
        training = sum(result.seconds for _, _, result in study.final[name].trained.learners())
        rows.append(
            {"model": label, "seconds_to_train": training, "seconds_per_1000_predictions": predicting}
        )
    text = [
        "Training is one fit of the chosen settings on all rows, on one core. The search for them is not "
        "counted."
    ]
    exhibit = Exhibit("cost", "Time taken on the machine that ran this study.", pd.DataFrame(rows))
    return Section("Cost", text, [exhibit])

"""What each final model costs to train and to use."""

import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.evaluation.evaluation import Development


def analyse(evaluation: Development) -> Section:
    X, engine, rows = evaluation.cohort.X, evaluation.assessor.developer.engine, []
    thousand = X[np.arange(1000) % len(X)]
    for model, label in evaluation.labels.items():
        final = evaluation.final_model(model)
        with threadpool_limits(1):
            start = time.perf_counter()
            final.risks(thousand)
            predicting = time.perf_counter() - start
        training = sum(engine.result(fit).seconds for _, fit, _ in evaluation.final[model].developed.parts())
        rows.append(
            {"model": label, "seconds_to_train": training, "seconds_per_1000_predictions": predicting}
        )
    text = [
        "Training is one fit of the chosen settings on all rows, on "
        "one core. The search for them is not counted."
    ]
    return Section(
        "Cost", text, [Exhibit("cost", "Time taken on the machine that ran this study.", pd.DataFrame(rows))]
    )

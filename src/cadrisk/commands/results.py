"""The files that a run and a validation both leave."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cadrisk.cohort.cohort import Cohort
from cadrisk.engine.fits import digest
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.evaluation.records import predictions_table
from cadrisk.findings import findings_table
from cadrisk.report.figures import Figures
from cadrisk.report.html import write_report
from cadrisk.report.report import Report
from cadrisk.report.stored import store_report
from cadrisk.store import case_mix
from cadrisk.store.cells import write_cells
from cadrisk.store.folder import write_manifest
from cadrisk.store.patients import patients_table
from cadrisk.store.tables import write_csv


def write_results(
    folder: Path,
    evaluation: Evaluation,
    report: Report,
    figures: Figures,
    *,
    kind: str,
    identity: str,
    **more: Any,
) -> None:
    """`kind`, `identity` and `more` go into the manifest, which is written last."""
    cohort = evaluation.cohort
    patients, salt = patients_table(cohort)
    write_csv(folder / "predictions.csv", predictions_table(evaluation))
    write_csv(folder / "metrics.csv", evaluation.metrics)
    write_csv(folder / "findings.csv", findings_table(report.findings))
    write_csv(folder / "patients.csv", patients)
    write_csv(folder / case_mix.FILE, case_mix.case_mix(cohort))
    write_cells(folder, cohort)
    write_report(folder, report, figures.drawings)
    store_report(folder, report, figures.drawings)
    data = {
        "title": cohort.title,
        "digest": cohort.digest,
        "cells": _cells_digest(cohort),
        "rows": len(cohort),
    }
    write_manifest(
        folder,
        kind,
        identity,
        config=evaluation.config.model_dump(mode="json"),
        data=data | {"salt": salt},
        labels=evaluation.labels,
        failures=report.failures,
        **more,
    )


def _cells_digest(cohort: Cohort) -> str:
    """The same for two runs on one table, whichever of its columns they used."""
    return digest(*(np.asarray(pd.util.hash_array(cells)) for cells in cohort.table.cells.values()))

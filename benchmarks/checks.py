"""How often the data checks find patient numbers and follow-up times, and how often they cry wolf."""

import time
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from cadrisk.cohort.load import interpret
from cadrisk.config.dataset import DatasetConfig
from cadrisk.config.locations import UCI_TABLE, data_folder
from cadrisk.findings import Stop
from cadrisk.reading.dataset import open_dataset
from cohorts import OUTCOME, SOURCES, as_numbers, without_names
from measure import report

MATTERS = 0.03  # of AUC
_AUC_ROWS = 2000
_PLANTED_PATIENTS = 300
_PLANTED_NAMES = ("RANDID", "MRD No.", "subject", "Patientennummer", "Pt", "dossier")
_PATIENT_CODES = {"repeated_patients", "patient_unclear"}


def checks():
    results = pd.DataFrame(trials())
    for half, rows in [*results.groupby("half"), ("all", results)]:
        _report_rates(rows, half)
    _report_times()


def trials():
    """One record for each table and thing to find. The tables go to the two halves in turn."""
    for source, half, planted_name in zip(
        SOURCES, cycle(("tuning", "held-out")), cycle(np.repeat(_PLANTED_NAMES, 2))
    ):
        table = source.load()
        if source.patient:
            clean = table.drop_duplicates(source.patient, keep="last").drop(columns=source.patient)
            cases = [("real patient number", table, source.patient)]
        else:
            clean = table.drop(columns=source.time or [])
            cases = [("planted patient number", _with_visits(clean, str(planted_name)), str(planted_name))]
        if source.time:
            cases.append(("follow-up time", table, source.time))

        origin = {"table": source.name, "half": half}
        for kind, case, column in cases:
            codes = {"follow_up"} if column == source.time else _PATIENT_CODES
            nameless, names = without_names(case)
            yield origin | {
                "kind": kind,
                "named": _is_found(case, column, codes),
                "nameless": _is_found(nameless, names[column], codes),
                "shift": _auc_shift(case, column, is_patient=column != source.time),
            }
        yield origin | {
            "kind": "clean",
            "named": _alarms(clean),
            "nameless": _alarms(without_names(clean)[0]),
        }


def _with_visits(table, name):
    """One to four shuffled rows for each patient. Every second column is measured anew at each visit."""
    random = np.random.default_rng(0)
    table = table.loc[:, (table.nunique() < len(table)) | (table.dtypes == "float64")]  # its own row numbers
    table = table.sample(min(len(table), _PLANTED_PATIENTS), random_state=0).reset_index(drop=True)
    table[name] = random.choice(900_000, len(table), replace=False)
    visits = table.loc[table.index.repeat(random.integers(1, 5, len(table)))].reset_index(drop=True)
    for column in table.columns.drop([OUTCOME, name])[1::2]:
        values = visits[column]
        if values.dtype.kind in "if" and values.nunique() > 10:
            noisy = values + random.normal(0, values.std() / 2, len(values))
            visits[column] = noisy.clip(values.min(), values.max()).round(2 if (values % 1).any() else 0)
        else:
            visits[column] = values.mask(random.random(len(values)) < 0.3, random.permutation(values))
    return visits.sample(frac=1, random_state=0).reset_index(drop=True)


def _findings(table):
    dataset = DatasetConfig(target=OUTCOME)
    try:
        return interpret(open_dataset(dataset, table), dataset).findings
    except Stop as stopped:
        return stopped.findings


def _is_found(table, column, codes):
    return any(finding.code in codes and finding.column == column for finding in _findings(table))


def _alarms(table):
    """What stops a clean table, or takes one of its columns for a patient number."""
    return [
        f"{finding.code}: {finding.column}"
        for finding in _findings(table)
        if finding.severity == "error" or finding.code in _PATIENT_CODES
    ]


def _auc_shift(table, column, *, is_patient):
    """The AUC with the column taken for a predictor, less the honest one."""
    patient = pd.factorize(table[column])[0] if is_patient else np.arange(len(table))
    rank = np.random.default_rng(0).permutation(patient.max() + 1)[patient]
    rows = rank <= np.sort(rank)[:_AUC_ROWS][-1]
    table = table[rows]
    return _auc(table, np.arange(len(table))) - _auc(table.drop(columns=column), patient[rows])


def _auc(table, patient):
    model = LGBMClassifier(n_estimators=40, num_leaves=15, min_child_samples=10, n_jobs=1, verbose=-1)
    fold = np.random.default_rng(0).permutation(patient.max() + 1)[patient] % 5
    risks = cross_val_predict(
        model, as_numbers(table), table[OUTCOME], cv=PredefinedSplit(fold), method="predict_proba"
    )
    return roc_auc_score(table[OUTCOME], risks[:, 1])


def _report_rates(results, half):
    """The targets are for all the tables together. The halves show what tuning gained."""

    def rate(what, hits, lowest=0, highest=1):
        result = f"{hits.sum()} of {len(hits)}: {hits.mean():.0%}"
        if half == "all" and (lowest, highest) != (0, 1):
            target = f"at least {lowest:.0%}" if lowest else f"at most {highest:.0%}"
            report(f"{what} ({half})", result, target, lowest <= hits.mean() <= highest)
        else:
            report(f"{what} ({half})", result)

    faulty = results[results.kind != "clean"].astype({"named": bool, "nameless": bool})
    for kind, rows in faulty.groupby("kind"):
        rate(f"{kind}, with names", rows.named)
        rate(f"{kind}, no names", rows.nameless)
        rate(f"{kind}, no names, if it matters", rows.nameless[rows["shift"] >= MATTERS])
    rate("Found with names", faulty.named, lowest=0.9)
    rate("Found without names, if it matters", faulty.nameless[faulty["shift"] >= MATTERS], lowest=0.85)
    clean = results[results.kind == "clean"]
    rate("Clean tables stopped, with names", clean.named.map(bool), highest=0.05)
    rate("Clean tables stopped, no names", clean.nameless.map(bool), highest=0.05)


def _report_times():
    random = np.random.default_rng(0)
    wide = pd.DataFrame(random.normal(100, 30, (2000, 500)).round()).add_prefix("x")
    wide[OUTCOME] = random.integers(2, size=len(wide))
    cardio = DatasetConfig(path=str(data_folder() / "wild/cardio_train.csv"), target="cardio")
    tables = [
        ("the UCI table", DatasetConfig(path=str(UCI_TABLE), target="num", positive=tuple("1234")), None, 1),
        ("70,000 rows", cardio, None, 10),
        ("2,000 rows of 500 columns", DatasetConfig(target=OUTCOME), wide, 10),
    ]
    for what, dataset, frame, limit in tables:
        if frame is None and not Path(dataset.path).exists():
            report(f"Checks on {what}", f"skipped: no {dataset.path}")
            continue
        table = open_dataset(dataset, frame)
        start = time.process_time()
        interpret(table, dataset)
        taken = time.process_time() - start
        report(f"Checks on {what}", f"{taken:.2f} s of CPU", f"at most {limit} s", taken <= limit)

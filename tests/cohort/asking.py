"""The questions that a table raises, and their answers as a user would paste them."""

import re
import shlex

import numpy as np

from cadrisk.cohort.load import interpret
from cadrisk.config.compose import dataset_settings
from cadrisk.reading.dataset import open_dataset
from helpers import patients


def interpreted(table, *overrides):
    dataset = dataset_settings(overrides, {"target": "cad"})
    return interpret(open_dataset(dataset, table), dataset)


def questions(table, *overrides):
    findings = interpreted(table, *overrides).findings
    return {finding.code: finding.message for finding in findings if finding.severity == "error"}


def advice(message, key):
    """The first override of `dataset.KEY` in a message."""
    return shlex.split(re.search(rf"'dataset\.{key}=[^']*'|dataset\.{key}=\S*[^\s.]", message)[0])[0]


def visits(count=100, seed=0, each=None):
    """One to four rows for each patient, with the number in `x7`. Cholesterol and ST are measured anew."""
    random = np.random.default_rng(seed)
    table = patients(count, seed).assign(x7=random.choice(500_000, count, replace=False))
    table = table.loc[table.index.repeat(each or random.integers(1, 5, count))].reset_index(drop=True)
    again = patients(len(table), seed + 1)
    return table.assign(chol=again.chol, st=again.st)


def followed(n=400, seed=0):
    """Patients who enter over six years, with `x9` the days until the event or the study's end."""
    random = np.random.default_rng(seed)
    table = patients(n, seed)
    event = random.exponential(4000 * np.exp((57 - table.age) / 20))
    end = random.uniform(300, 2500, n)
    return table.assign(x9=np.ceil(np.minimum(event, end)), cad=(event <= end) * 1)

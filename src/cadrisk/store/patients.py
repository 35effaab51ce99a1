"""Salted hashes of the training rows, by which an external validation recognises them."""

import hashlib
import secrets

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.chance import BY_CHANCE, beyond_chance, chance_of_match
from cadrisk.cohort.cohort import Cohort
from cadrisk.store.runs import Run


def fingerprints(X: Array, salt: str) -> Array:
    """To five figures, so that saving a table again does not disguise its patients."""
    magnitude = 10 ** np.floor(np.log10(np.abs(np.where(np.isnan(X) | (X == 0), 1, X))))
    rounded = np.where(np.isnan(X), np.inf, np.round(X / magnitude, 4) * magnitude + 0.0).astype("<f4")
    key = bytes.fromhex(salt)
    return np.array(
        [f"h{hashlib.blake2b(row.tobytes(), key=key, digest_size=8).hexdigest()}" for row in rounded]
    )


def patients_table(cohort: Cohort) -> tuple[pd.DataFrame, str]:
    """The content of a run's patients.csv, and its salt."""
    salt = secrets.token_hex(16)
    columns = {"row": cohort.rows, "patient": cohort.patient, "fingerprint": fingerprints(cohort.X, salt)}
    return pd.DataFrame(columns), salt


def in_training(cohort: Cohort, run: Run) -> Array | None:
    """Which rows belong to patients that a run trained on, or None if the predictors are too few to tell.

    Args:
        cohort: other patients, read with the predictors of the run's models.
        run: a finished run.
    """
    known = set(run.read("patients.csv")["fingerprint"].dropna())  # format 1 left common rows blank

    def is_known(X: Array) -> Array:
        return np.array([row in known for row in fingerprints(X, run.manifest["data"]["salt"])], bool)

    matched = is_known(cohort.X)
    recognised = beyond_chance(cohort.X, matched, is_known, len(known))
    if not recognised.any():
        too_common = np.median(chance_of_match(cohort.X, len(known))) > BY_CHANCE
        if not known or (matched.any() and too_common):
            return None
    return np.isin(cohort.patient, cohort.patient[recognised])

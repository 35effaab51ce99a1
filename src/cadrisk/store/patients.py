"""Salted hashes of the training rows, by which an external validation recognises them."""

import hashlib
import secrets

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.patients import distinctive


def fingerprints(X: Array, salt: str) -> Array:
    """To five figures, so that saving a table again does not disguise its patients."""
    magnitude = 10 ** np.floor(np.log10(np.abs(np.where(np.isnan(X) | (X == 0), 1, X))))
    rounded = np.where(np.isnan(X), np.inf, np.round(X / magnitude, 4) * magnitude + 0.0).astype("<f4")
    key = bytes.fromhex(salt)
    return np.array(
        [f"h{hashlib.blake2b(row.tobytes(), key=key, digest_size=8).hexdigest()}" for row in rounded]
    )


def patients_table(cohort: Cohort) -> tuple[pd.DataFrame, str]:
    """The table and its salt. A row that another person could share by chance gets no fingerprint."""
    salt = secrets.token_hex(16)
    hashes = np.where(distinctive(cohort.X), fingerprints(cohort.X, salt), "").astype(object)
    return pd.DataFrame({"row": cohort.rows, "patient": cohort.patient, "fingerprint": hashes}), salt

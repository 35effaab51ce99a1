"""Where shipped files, downloads and cached fits live."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries conf/ and data/ inside the package; a checkout has them at its top level.
_SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parents[1]

CONF = _SHIPPED / "conf"
SHIPPED_DATA = _SHIPPED / "data"
UCI_TABLE = SHIPPED_DATA / "heart_disease_uci.csv"


def cache_folder() -> Path:
    return Path(os.environ.get("CADRISK_CACHE_DIR") or user_cache_path("cadrisk")).expanduser()


def data_folder() -> Path:
    return Path(os.environ.get("CADRISK_DATA_DIR") or cache_folder() / "data").expanduser()

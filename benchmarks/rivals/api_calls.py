"""Time each call of the Python API once, in whichever cadrisk is imported: api_calls TABLE NEW RESULT."""

import json
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import pandas as pd

import cadrisk

table, new = map(pd.read_csv, sys.argv[1:3])
calls = {
    "run": lambda: cadrisk.run("dataset.target=cardio", data=table, folder="run"),
    "predict": lambda: cadrisk.predict("run", new),
    "predict with reasons": lambda: cadrisk.predict("run", new, explain=True),
    "validate": lambda: cadrisk.validate("run", new),
    "compare": lambda: cadrisk.compare("run", "run"),
}
seconds = {}
with tempfile.TemporaryDirectory() as folder, chdir(folder):
    for name, call in calls.items():
        start = time.perf_counter()
        call()
        seconds[name] = time.perf_counter() - start
Path(sys.argv[3]).write_text(json.dumps(seconds))

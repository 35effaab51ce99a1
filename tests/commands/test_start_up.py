import os
import subprocess
import sys

import pytest

# Presses Ctrl-C inside an import, which then makes of it what compiled libraries do.
PROGRAM = """
import runpy, signal, sys

class Pressing:
    def find_spec(self, name, *_):
        if name == {module!r}:
            sys.meta_path.remove(self)
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise ImportError("initialization failed")

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Pressing())
sys.argv = ["cadrisk", "run", "engine.workers=2"]
runpy.run_module("cadrisk", run_name="__main__")
"""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("module", ["hydra", "numpy"])
def test_ctrl_c_during_an_import_gets_one_plain_message(module):
    command = [sys.executable, "-c", PROGRAM.format(module=module)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 130
    assert done.stderr.count("Interrupted") == 1 and "Traceback" not in done.stderr

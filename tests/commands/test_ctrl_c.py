"""Ctrl-C ends a command with one plain message, whatever a library makes of it."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")

BEFORE = """
import runpy, signal, sys, time

signal.signal(signal.SIGINT, signal.default_int_handler)
press = lambda: signal.raise_signal(signal.SIGINT)
"""
AFTER = """
sys.argv = ["cadrisk", "run", "engine.workers=2"]
runpy.run_module("cadrisk", run_name="__main__")
"""


def interrupted(library):
    """Runs the command beside the code of a `library` that presses Ctrl-C, and returns what that printed."""
    command = [sys.executable, "-c", BEFORE + dedent(library) + AFTER]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 130, done.stderr
    assert done.stderr.count("Interrupted") == 1
    assert "Traceback" not in done.stderr
    assert "error" not in done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("module", ["hydra", "numpy"])
def test_an_import_is_finished_first(module):
    printed = interrupted(f"""
        class Pressing:
            def find_spec(self, name, *_):
                if name == {module!r}:
                    sys.meta_path.remove(self)
                    press()
                    time.sleep(0.1)
                    print("loaded")

        sys.meta_path.insert(0, Pressing())
    """)
    assert printed == ["loaded"]


@pytest.mark.parametrize("error", ["hydra.errors.ConfigCompositionException", "OSError", "AttributeError"])
def test_a_clean_up_that_fails_is_not_reported_as_the_cause(error):
    interrupted(f"""
        import hydra

        def compose(*_, **__):
            try:
                press()
            finally:
                raise {error}

        hydra.compose = compose
    """)


def test_a_press_that_is_swallowed_still_stops_the_command():
    printed = interrupted("""
        import hydra

        def compose(*_, **__):
            try:
                press()
            except KeyboardInterrupt:
                print("swallowed")
            for _ in range(1000):
                time.sleep(0.01)
            print("unheard")

        hydra.compose = compose
    """)
    assert printed == ["swallowed"]


def test_only_a_second_press_cuts_a_clean_up_short():
    printed = interrupted("""
        import hydra

        def compose(*_, **__):
            try:
                press()
            finally:
                time.sleep(0.1)
                print("cleaning")
                for _ in range(10):
                    press()
                print("unheard")

        hydra.compose = compose
    """)
    assert printed == ["cleaning"]

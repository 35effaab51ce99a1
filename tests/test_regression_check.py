from collections import OrderedDict

import regression
from cadrisk.pipeline.preprocess import Fill


def test_the_check_passes_and_then_fails_on_a_broken_pipeline(monkeypatch, capsys):
    monkeypatch.setitem(regression.CASES, "severity", [*regression.CASES["severity"], "engine.workers=1"])
    assert regression.main(["severity"]) == 0

    fill = Fill._apply
    monkeypatch.setattr(
        Fill, "_apply", lambda self, X: fill(self, X)[::-1]
    )  # rows no longer match their outcomes
    monkeypatch.setattr("cadrisk.engine.tasks._prepared", OrderedDict())
    assert regression.main(["severity"]) == 1
    assert (
        "severity: quadratic_kappa is " in (said := capsys.readouterr().out) and "the baseline is 0.5" in said
    )

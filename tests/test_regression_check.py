from collections import OrderedDict

import regression
from cadrisk.model.steps import Filled


def test_the_check_passes_and_then_fails_on_a_broken_pipeline(monkeypatch, capsys):
    monkeypatch.setitem(regression.CASES, "severity", [*regression.CASES["severity"], "engine.workers=1"])
    assert regression.main(["severity"]) == 0

    fill = Filled.transform
    monkeypatch.setattr(Filled, "transform", lambda self, X: fill(self, X)[::-1])  # rows lose their outcomes
    monkeypatch.setattr("cadrisk.engine.tasks._prepared", OrderedDict())
    assert regression.main(["severity"]) == 1
    assert (
        "severity: quadratic_kappa is " in (said := capsys.readouterr().out) and "the baseline is 0.5" in said
    )

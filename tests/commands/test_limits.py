"""Absurd settings are refused at once, and one worker means one thread."""

from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from cadrisk.analyses import errors
from cadrisk.threads import allowed_threads
from helpers import QUICK, cadrisk, patients, run_file

HUNDRED = f"[{','.join(map(str, range(2, 102)))}]"
AXES = ("max_depth", "min_samples_leaf", "min_samples_split", "max_leaf_nodes")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["bootstrap=1000000000"], "100000"),
        (["validation.repeats=1000000"], "1000"),
        (["validation.folds=1000000"], "100"),
        (["engine.workers=1000000"], "1024"),
        (["search=bayes", "search.trials=1000000"], "10000"),
        (["analyses=[instability]", "analyses.instability.refits=1000000"], "1000"),
        (["analyses=[split_lottery]", "analyses.split_lottery.splits=1000000"], "1000"),
        (["analyses=[importance]", "analyses.importance.shuffles=1000000"], "200"),
        ([f"models.decision_tree.grid.{axis}={HUNDRED}" for axis in AXES], "100,000,000 points"),
        ([f"models.decision_tree.grid.max_depth={HUNDRED}", "validation.repeats=200"], "1,000,000"),
        (["validation.repeats=1000", "validation.folds=100"], "200,000,000"),
    ],
    ids=lambda value: value[-1][:30] if isinstance(value, list) else "",
)
def test_an_absurd_setting_is_refused_with_its_limit(settings, words):
    assert cadrisk("run", "models=[decision_tree]", *settings).refused(words)
    assert not Path("outputs").exists()


def test_one_worker_holds_this_process_to_one_thread(monkeypatch):
    seen = []

    def look(*_):
        seen.extend([allowed_threads(), *(library["num_threads"] for library in threadpool_info())])
        return []

    monkeypatch.setattr(errors, "which_question", look)
    with threadpool_limits(2):
        assert (
            run_file(patients(), *QUICK, "analyses=[errors]", "engine.workers=1", "engine.cache=false").status
            == 0
        )
    assert len(seen) > 1 and set(seen) == {1}

import re
from pathlib import Path

import pytest

from helpers import LIGHT, ROOT, cadrisk, read

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "data/README.md"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_example_of_variants_and_formulas_runs():
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/configuration.md").read_text("utf-8"), re.S)[1]
    Path("study.yaml").write_text(example)
    done = cadrisk("run", "--study", "study.yaml", *LIGHT, "validation=holdout", into="run")
    assert done.status == 0, done.stderr
    assert read("run/metrics.csv").query("metric == 'roc_auc'").estimate.nunique() == 4


def test_list_describes_everything_that_can_be_chosen():
    listed = cadrisk("list").stdout
    assert all(re.search(rf"^  {path.stem} +\w", listed, re.M) for path in ROOT.glob("conf/*/*.yaml"))

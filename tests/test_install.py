"""The wheel in an empty environment, running the manual's examples outside the checkout."""

import os
import re
import shlex
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from helpers import ROOT, estimate

pytestmark = pytest.mark.install

PAGES = ["README.md", "docs/your-cohort.md", "docs/python-api.md"]


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    venv.create(folder / "env", with_pip=True)
    scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    wheel = next(folder.glob("*.whl"))
    subprocess.run(
        [scripts / "python", "-m", "pip", "install", "-q", "-c", ROOT / "requirements.lock", wheel],
        check=True,
    )
    return scripts


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


def test_the_main_job(scripts):
    command = [scripts / "cadrisk", "run", "experiment=catboost_smote", "hydra.run.dir=run"]
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    assert "Warning" not in done.stderr
    assert 0.801 <= estimate("run", "accuracy") <= 0.852 and estimate("run", "roc_auc") >= 0.885
    assert [path.name for path in Path().iterdir()] == ["run"]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples(page, scripts):
    def python(code):
        subprocess.run([scripts / "python", "-c", code], check=True)

    if page == "README.md":
        python(blocks("docs/your-cohort.md")[0][1])  # stands in for the reader's own files
    python("\n".join(code for language, code in blocks(page) if language == "python"))
    commands = [
        shlex.split(line, comments=True)
        for language, code in blocks(page)
        if language == "sh"
        for line in code.splitlines()
    ]
    for program, *arguments in commands:
        if program == "cadrisk":
            subprocess.run([scripts / program, *arguments], check=True)
        elif program == "make":  # CI runs these targets itself
            subprocess.run([program, "--dry-run", "-C", ROOT, *arguments], check=True)
    assert list(Path().rglob("report.html"))

"""The wheel in an empty environment, running the manual's examples outside the checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ROOT, estimate

pytestmark = pytest.mark.install

PAGES = ["README.md", "docs/your-cohort.md", "docs/python-api.md"]


def newest_python():
    """The newest scikit-learn may need a newer Python than the tests run on."""
    for version in ("3.13", "3.12"):
        if program := shutil.which(f"python{version}"):
            ask = [program, "-c", "import ensurepip, sys; print(sys.executable)"]
            done = subprocess.run(
                ask, env=os.environ | {"PYENV_VERSION": version}, capture_output=True, text=True
            )
            if done.returncode == 0:
                return done.stdout.strip()
    return sys.executable


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    subprocess.run([newest_python(), "-m", "venv", folder / "env"], check=True)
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


LOAD_AND_COMPARE = """
import cadrisk, numpy, pandas, sklearn
print("scikit-learn", sklearn.__version__)
new = pandas.read_csv("new.csv")
for model, then in pandas.read_csv("risks.csv").groupby("model"):
    now = cadrisk.predict("run", new, model)
    numpy.testing.assert_allclose(now.risk, then.risk, atol=1e-9, err_msg=model)
"""


def test_stored_models_load_under_the_newest_scikit_learn(scripts):
    """This one comes last, as it forces the upgrade on the environment."""
    upgrade = ["-m", "pip", "install", "-q", "--upgrade", "--no-deps", "scikit-learn"]
    subprocess.run([scripts / "python", *upgrade], check=True)
    for archive in ROOT.glob("tests/fixtures/format_*/*.zip"):
        folder = Path(archive.parent.name, archive.stem)
        shutil.unpack_archive(archive, folder)
        subprocess.run([scripts / "python", "-c", LOAD_AND_COMPARE], cwd=folder, check=True)

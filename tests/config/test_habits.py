"""Study files read as the command line does, and Hydra's habits work or are refused."""

import shutil
from pathlib import Path

import hydra
import pytest
import yaml
from hydra.core.utils import JobRuntime

import cadrisk as api
from cadrisk.config import overrides as grammar
from cadrisk.config.catalogue import Catalogue
from cadrisk.config.compose import compose
from cadrisk.config.locations import CONF
from cadrisk.config.study import read_study
from cadrisk.config.sweeps import expand
from helpers import QUICK, cadrisk, patients

PARAMETER = "models.logistic.params.tol"
TEXT_KEYS = (
    *("dataset.target", "dataset.time", "dataset.start", "dataset.encoding", "validation.date"),
    *("validation.cutoff", "models.given.risk", "preprocessing.derive.x", "analyses.shap.by"),
)
LIST_KEYS = (
    "dataset.competing",
    "analyses.added_value.markers",
    "models.x.features",
    "analyses.subgroups.by",
)


def in_a_study(key, value):
    """What a study file makes of `value` under `key`."""
    names = key.split(".")
    lines = [f"{' ' * depth}{name}:" for depth, name in enumerate(names)]
    Path("study.yaml").write_text("\n".join(lines) + f" {value}\n")
    tree = read_study(Path("study.yaml"))
    for name in names:
        tree = tree[name]
    return tree


def printed(*arguments):
    done = cadrisk("run", "--cfg", "job", *arguments)
    assert done.status == 0, done.stderr
    return yaml.safe_load(done.stdout)


def experiment(text):
    Path("mine/experiment").mkdir(parents=True, exist_ok=True)
    Path("mine/experiment/own.yaml").write_text(f"# @package _global_\n{text}\n")
    return "--config-dir", "mine", "experiment=own"


@pytest.mark.parametrize(
    "value",
    ["1e-3", "2020-01-01", "010", "1.10", "1_000", "-.5", "12:30", "'7'", "null", "[1e3, 2]", "{0: 5}"],
)
def test_a_study_file_reads_a_value_as_the_command_line_does(value):
    assert repr(in_a_study(PARAMETER, value)) == repr(grammar.parse(PARAMETER, value))


@pytest.mark.parametrize("name", ["No", "010", "1.10", "1e-3", "2020-01-01", "range(mm)"])
def test_names_stay_text_in_both(name):
    for key in TEXT_KEYS:
        assert in_a_study(key, name) == grammar.parse(key, name) == name
    for key in LIST_KEYS:
        assert in_a_study(key, f"[{name}]") == grammar.parse(key, f"[{name}]") == [name]


def test_a_study_file_from_start_to_end():
    Path("study.yaml").write_text(
        "seed: 010\nsave_models: no\nvalidation: {cutoff: 2020-01-01}\ndataset: {target: '${x}'}\nmodels:\n"
        "  - logistic: &first {params: {tol: 1e-3, random_state: '${seed}'}, features: [No, 010]}\n"
        "  - again: {<<: *first, base: logistic}\n"
    )
    config = printed("--study", "study.yaml")
    assert (config["seed"], config["save_models"], config["dataset"]["target"]) == (10, False, "${x}")
    assert config["validation"]["cutoff"] == "2020-01-01"
    again = printed("--study", "study.yaml", "seed=3")["models"]["again"]
    assert (again["params"]["tol"], again["params"]["random_state"]) == (0.001, 3)
    assert again["features"] == ["No", "010"]


def test_a_parameter_that_is_called_like_a_text_key_is_a_number():
    assert grammar.parse("models.x.params.quantile", "0.5") == 0.5


def test_a_tilde_removes_a_model_or_an_analysis():
    config = printed("~analyses.shap", "~models.recommended", "explain=[recommended]")
    assert list(config["models"]) == ["logistic"]
    assert "shap" not in config["analyses"] and "calibration" in config["analyses"]
    assert cadrisk("run", "~analyses.shapp").refused("'shap'")
    assert cadrisk("run", "~models.recommended.members.boosting").refused("levels")


def test_references_see_the_overrides():
    own = experiment("models:\n  - logistic:\n      params:\n        random_state: ${seed}")
    assert printed(*own, "seed=1")["models"]["logistic"]["params"]["random_state"] == 1
    config = printed("seed=77", "bootstrap=${seed}", r"dataset.target=a\${b}")
    assert (config["bootstrap"], config["dataset"]["target"]) == (77, r"a\${b}")
    assert cadrisk("run", "bootstrap=${sed}").refused("bootstrap", "sed")


def test_an_experiment_names_its_folder_and_no_other_setting_of_hydra():
    own = experiment("hydra:\n  run:\n    dir: out/${seed}")
    assert cadrisk("run", *own, *QUICK, "validation=holdout", "seed=1").status == 0
    assert Path("out/1/report.html").exists()
    assert cadrisk("run", "-m", *own, "seed=1,2").refused("hydra.sweep.dir")
    assert cadrisk("run", *experiment("hydra: {job: {chdir: true}}")).refused("hydra.job.chdir")


@pytest.mark.parametrize(
    ("override", "values"),
    [
        ("seed=choice(1,2)", ["1", "2"]),
        ("dataset.target=choice(No, 1.10,'a,b')", ["No", "1.10", "'a,b'"]),
        ("dataset.target=Crohn's,Graves'", ["Crohn's", "Graves'"]),
        ("dataset.drop=choice([a,b],[c])", ["[a,b]", "[c]"]),
        ("dataset.positive=range(1,3)", ["1", "2"]),
        ("preprocessing.derive.x=min(a,b),a", ["min(a,b)", "a"]),
        ("search=glob(*)", list(Catalogue().files("search"))),
        ("augmentation=glob(smote*,exclude=smote)", ["smote_nc"]),
        ("models=glob(sv?)", ["svm", "svr"]),
    ],
)
def test_the_values_of_a_sweep(override, values):
    assert [grammar.split(job[0])[1] for job in expand([override], Catalogue())] == values


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["dataset.target=choice(a,b)"], "-m"),
        (["-m", "dataset.path=glob(*)"], "list the values"),
        (["-m", "seed=1,2", "hydra.sweep.subdir=x"], "hydra.sweep.subdir"),
        (["-m", "seed=glob(*)"], "cadrisk list"),
        (["-m", "search=glob(x*)"], "no value"),
        (["-m", "seed=range(0,9,0)"], "step"),
        (["-m", "seed=range(1000000000)"], "1,000 jobs"),
        (["-m", "seed=shuffle(range(0,1,1e-12))"], "1,000 jobs"),
        (["-m", "seed=range(999)", "bootstrap=range(999)", "validation.folds=range(999)"], "1,000 jobs"),
    ],
)
def test_a_sweep_that_cannot_be_is_refused_at_once(arguments, words):
    assert cadrisk("run", *arguments).refused(words)
    assert not Path("outputs").exists()


def test_run_inside_the_users_hydra_app(tmp_path):
    Path("app.yaml").write_text("folds: 3")
    with hydra.initialize_config_dir(str(tmp_path), job_name="theirs", version_base="1.2"):
        run = api.run("dataset.target=cad", *QUICK, "validation=holdout", data=patients())
        assert run.report.exists()
        assert hydra.compose("app").folds == 3
        assert (str(hydra.version.getbase()), JobRuntime().get("name")) == ("1.2", "theirs")


def test_follow_up_has_its_own_default_models(monkeypatch, tmp_path):
    shutil.copytree(CONF, "conf")
    defaults = yaml.safe_load(Path("conf/config.yaml").read_text("utf-8"))
    Path("conf/config.yaml").write_text(yaml.safe_dump(defaults | {"follow_up_models": ["svm", "knn"]}))
    monkeypatch.setattr("cadrisk.config.groups.CONF", tmp_path / "conf")
    monkeypatch.setattr("cadrisk.config.compose.Config.model_validate", dict)

    def models(*overrides):
        tree = compose(overrides).config
        assert "follow_up_models" not in tree
        return list(tree["models"])

    assert models() == defaults["models"]
    assert models("models.knn.grid=null", "dataset.time=years") == ["svm", "knn"]
    assert models("dataset.time=years", "models=[logistic]") == ["logistic"]
    assert models("dataset.time=years", "experiment=catboost_smote") == ["catboost"]


@pytest.mark.parametrize("levels", ["{1:male,2:female}", "{1: male, 2: female}"])
def test_a_mapping_needs_no_spaces(levels):
    dataset = compose(
        ["dataset=file", "dataset.target=cad", f"dataset.columns.sex.levels={levels}"]
    ).config.dataset
    assert dataset.columns["sex"].levels == {"1": "male", "2": "female"}

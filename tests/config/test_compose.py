from pathlib import Path

import pytest
import yaml

from cadrisk.analyses.common.registry import prepare
from cadrisk.config.catalogue import Catalogue
from cadrisk.config.compose import compose
from cadrisk.config.sweeps import expand
from cadrisk.evaluation.preflight import check_models
from helpers import QUICK, cadrisk, cohort_of, patients

FILES = Catalogue().files


def config(*overrides):
    return compose(overrides).config


def jobs_of(*overrides):
    return expand(overrides, Catalogue())


@pytest.mark.parametrize("name", FILES("experiment"))
def test_every_experiment_composes_alone_and_under_overrides(name):
    experiment = f"experiment={name}"
    alone = config(experiment)
    check_models(alone)
    assert set(alone.published.figures) <= set(alone.models)
    check_models(config(experiment, *alone.published.protocol))

    assert list(config(experiment, "models=[decision_tree]").models) == ["decision_tree"]
    assert config(experiment, "analyses=[]").analyses == {}
    plain, smote = config(experiment, "augmentation=none"), config(experiment, "augmentation=smote_nc")
    assert not plain.augmentation.active and not plain.augmentation.params
    assert smote.augmentation.params == {"k_neighbors": 5}
    check_models(plain)
    check_models(smote)


@pytest.mark.parametrize("group", ["dataset", "preprocessing", "augmentation", "search", "validation"])
def test_every_file_of_a_group_composes(group):
    settings = [getattr(config(f"{group}={name}"), group).model_dump_json() for name in FILES(group)]
    assert len(set(settings)) == len(FILES(group))


def test_every_analysis_file_fits_its_module():
    cohort = cohort_of(patients())
    every = f"analyses=[{','.join(FILES('analyses'))}]"
    analyses = config(every, "analyses.added_value.markers=[st]").analyses
    assert all(callable(prepare(name, options, cohort)) for name, options in analyses.items())


def test_the_main_experiment_is_the_papers_protocol():
    main = config("experiment=catboost_smote")
    assert (main.validation.folds, main.validation.inner, main.search.metric, main.seed) == (
        5,
        3,
        "accuracy",
        42,
    )
    grid = {"iterations": (300, 500, 700), "depth": (4, 6, 8), "learning_rate": (0.01, 0.05, 0.1)}
    assert main.models["catboost"].grid == grid
    assert config("experiment=ten_models").models["catboost"] == main.models["catboost"]


@pytest.mark.parametrize("experiment", Catalogue().files("experiment"))
def test_the_studies_search_their_whole_grids_with_catboosts_own_settings(experiment):
    study = config(f"experiment={experiment}")
    assert study.search.method == "grid"
    if "catboost" in study.models:
        assert study.models["catboost"].params == Catalogue().read("models", "catboost_plain")["params"]


def test_overrides_win_over_the_experiment():
    own = config(
        "experiment=catboost_smote", "models.catboost.grid.depth=null", "models.catboost.params.iterations=9"
    )
    assert list(own.models["catboost"].grid) == ["learning_rate"]
    other = config("experiment=catboost_smote", "dataset=file", "validation=holdout")
    assert other.published is None and not other.dataset.plain_folds and not other.dataset.columns
    assert (other.validation.scheme, other.validation.inner) == ("holdout", 3)
    assert config("models.svm.grid.C=[1]", "models=[svm]").models["svm"].grid["C"] == (1,)


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("sed=1", "'seed'"),
        ("+sed=1", "'seed'"),
        ("validation.repeat=2", "'repeats'"),
        ("+validation.repeat=2", "'repeats'"),
        ("preprocessing.imput=mean", "'impute'"),
        ("experiment=catboost_smot", "'catboost_smote'"),
        ("models=[logistc]", "'logistic'"),
        ("models.lightgbm.grid.num_leafs=[4]", "'num_leaves'"),
        ("+models.lightgbm.params.lerning_rate=0.1", "'learning_rate'"),
        ("+models.catboost.grid.dept=[4]", "'depth'"),
        ("+models.xgboost.params.max_dept=4", "'max_depth'"),
        ("models.catboost.gird.depth=[4]", "'grid'"),
        ("models.catbost.grid.depth=[4]", "'catboost'"),
        ("models.recommended.members.bosting.grid=null", "'boosting'"),
        ("augmentation.k_neighbours=3", "'k_neighbors'"),
        ("analyses=[shapp]", "'shap'"),
        ("analyses.shap.tops=3", "'top'"),
        ("analyses.shap.top=many", "analyses.shap.top"),
        ("analyses.subgroups.by=[sexx]", "'sex'"),
        ("dataset.drop=[agee]", "'age'"),
        ("dataset.columns.age.unt=y", "'unit'"),
        ("validation.folds=1", "validation.folds"),
        ("decision.threshold=2", "decision.threshold"),
        ("models.logistic.grid.C=[-1]", "'C'"),
        ("models.logistic.estimator=os.system", "not a scikit-learn estimator"),
        ("seed=1,2", "-m"),
        ("seed", "key=value"),
    ],
)
def test_a_mistake_stops_the_run_before_any_fit(override, words):
    models = "models=[lightgbm,catboost,xgboost,logistic,recommended]"
    assert cadrisk("run", models, "augmentation=smote", override).refused(words)
    assert not Path("outputs").exists()


@pytest.mark.parametrize(
    "text", ["data (1).csv", "données.csv", "a=b.csv", "a,b", "${x}", "No", "010", "1.10", "[x]"]
)
def test_names_stay_text(text):
    dataset = config(f"dataset.path={text}", f"dataset.target={text}").dataset
    assert (dataset.path, dataset.target) == (text, text)


def test_lists_of_names_stay_text():
    assert config("dataset.drop=[No,010,年龄,a b,'x,y','${x}']").dataset.drop == (
        "No",
        "010",
        "年龄",
        "a b",
        "x,y",
        "${x}",
    )


def test_a_sweep_splits_values_but_not_lists_or_the_name_of_a_file():
    Path("a,b.csv").touch()
    jobs = jobs_of("dataset.path=a,b.csv", "models=[svm,knn],[ridge]", "dataset.drop=[x,y]", "seed=range(2)")
    assert len(jobs) == 4
    assert jobs[1] == ["dataset.path=a,b.csv", "models=[svm,knn]", "dataset.drop=[x,y]", "seed=1"]
    assert jobs_of("dataset.path=one.csv,two.csv") == [["dataset.path=one.csv"], ["dataset.path=two.csv"]]


def test_a_model_and_an_experiment_are_one_file_each_in_the_users_folder():
    for group in ("models", "experiment"):
        Path("mine", group).mkdir(parents=True)
    Path("mine/models/lda.yaml").write_text(
        "label: LDA\nestimator: sklearn.discriminant_analysis.LinearDiscriminantAnalysis"
    )
    Path("mine/experiment/own.yaml").write_text("# @package _global_\nmodels: [lda]\n")
    assert "lda" in cadrisk("run", "--config-dir", "mine", "experiment=own", *QUICK[2:]).stdout
    Path("mine/models/svm.yaml").touch()
    assert cadrisk("run", "--config-dir", "mine").refused("built-in")


def test_cfg_prints_the_resolved_config():
    assert yaml.safe_load(cadrisk("run", "--cfg", "job", "seed=7").stdout)["seed"] == 7

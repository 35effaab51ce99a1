import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from cadrisk.config.catalogue import Catalogue
from helpers import LIGHT, QUICK, cadrisk, estimate, graded, patients, read, run_file, small
from regressions import TIME, followed

ODD = ["<script>alert(1)</script>", "=1+1", "$x^$", "a/b", "age<65", "${x}", "年龄"]
EVERY_ANALYSIS = (
    f"analyses=[{','.join(Catalogue().files('analyses'))}]",
    *(
        "analyses.instability.refits=2",
        "analyses.lime.seeds=2",
        "analyses.lime.top=2",
        "analyses.pareto.generations=2",
    ),
    *("analyses.leakage_audit.factors=[1]", "analyses.split_lottery.splits=3", "validation.folds=3"),
    "analyses.added_value.markers=[pain]",
)


@pytest.fixture(scope="module")
def default_run(tmp_path_factory):
    """A real process with every default, as a user's first run is."""
    folder = tmp_path_factory.mktemp("default")
    done = cadrisk("run", process=True, cwd=folder)
    assert done.status == 0, done.stderr
    return next(folder.glob("outputs/*/*_uci")), done


def test_a_default_run_prints_no_library_warning(default_run):
    folder, done = default_run
    assert all(line.startswith(("UCI heart disease", "Fitting")) for line in done.stderr.splitlines()), (
        done.stderr
    )
    assert folder.name in done.stdout.splitlines()[-1]


def test_the_folder_keeps_the_contract(default_run):
    folder, _ = default_run
    metrics, predictions = read(folder / "metrics.csv"), read(folder / "predictions.csv")
    assert list(metrics) == ["model", "metric", "estimate", "low", "high"] and metrics.notna().all(axis=None)
    assert list(predictions) == ["row", "model", "repeat", "fold", "outcome", "risk"]
    assert list(read(folder / "findings.csv")) == ["code", "severity", "column", "message"]
    assert predictions.groupby(["model", "repeat"]).row.nunique().tolist() == [920] * 6
    folds = predictions.query("model == 'logistic'").groupby(["repeat", "fold"])
    aucs = [roc_auc_score(fold.outcome, fold.risk) for _, fold in folds]
    assert estimate(folder, "roc_auc", "logistic") == pytest.approx(np.mean(aucs))
    for figure in (folder / "figures").glob("*.png"):
        assert figure.with_suffix(".pdf").exists() and (folder / "tables" / f"{figure.stem}.csv").exists()
    manifest = json.loads((folder / "manifest.json").read_text("utf-8"))
    assert {"format_version", "config", "data", "versions", "git_commit", "timings"} <= manifest.keys()


def test_the_centres_and_the_scores_are_as_known_for_these_patients(default_run):
    tables = default_run[0] / "tables"
    assert read(tables / "centre_auc.csv").roc_auc.tolist() == pytest.approx(
        [0.90, 0.875, 0.72, 0.74], abs=0.02
    )
    assert read(tables / "clinical_scores.csv").roc_auc[1] == pytest.approx(0.812, abs=0.001)
    assert read(tables / "centres.csv").set_index("centre").note["Switzerland"].startswith("small")
    left_out = read(tables / "centres_left_out.csv").set_index("centre")
    assert left_out.roc_auc["Random-effects summary"] == pytest.approx(0.83, abs=0.03)
    assert left_out.observed_expected.min() < 0.8 and left_out.observed_expected.max() > 1.15
    assert read(tables / "complete_case.csv").roc_auc.between(0.85, 0.95).all()


def test_the_report_in_a_browser(default_run):
    from playwright.sync_api import sync_playwright

    if not (
        browser := next(
            filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
        )
    ):
        pytest.skip("Chromium is not installed")
    report, trouble = default_run[0] / "report.html", []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page(
            viewport={"width": 360, "height": 740}
        )
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith(("data:", report.as_uri())) or trouble.append(request.url),
        )
        page.goto(report.as_uri())
        assert trouble == []
        assert page.evaluate("document.images.length") == len(list(report.parent.glob("figures/*.png"))) > 15
        assert page.evaluate("[...document.images].every(image => image.complete && image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
        text = page.inner_text("body")
    assert f"an AUC of {estimate(report.parent, 'roc_auc'):.2f}" in text and "920 rows" in text
    assert text.count("not a medical device") == 1 and " nan" not in text


def test_every_analysis_keeps_odd_names_as_text_and_shows_no_identifier():
    table = patients(180).assign(extra=np.random.default_rng(0).choice(ODD, 180))
    table = table.rename(columns=dict(zip(table.columns.drop("cad"), ODD, strict=True)))
    table = table.assign(mrn=[f"SECRET{n // 2}" for n in range(180)], site=ODD[:3] * 60)
    own = (
        "analyses.subgroups.by=[年龄,site]",
        "analyses.shap.by=['=1+1']",
        "analyses.added_value.markers=['=1+1']",
        "dataset.columns.a/b.modifiable=true",
    )
    done = run_file(
        table, *LIGHT, *small("xgboost", "lightgbm", "catboost", "recommended"), *EVERY_ANALYSIS, *own
    )
    assert done.status == 0, done.stderr
    html = Path("run/report.html").read_text("utf-8")
    assert "<script" not in html and all(
        name.replace("<", "&lt;").replace(">", "&gt;") in html for name in ODD
    )
    assert cadrisk("predict", "run", "cohort.csv", "--explain", "-o", "risks.csv").status == 0
    for path in [*Path("run").rglob("*.csv"), Path("risks.csv")]:
        with path.open(encoding="utf-8") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell.startswith("=")], path
    assert not [path for path in Path("run").rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()]
    assert "$x^$" in set(read("run/tables/shap_bar_xgboost.csv").predictor)


def test_every_analysis_takes_grades(sketched_figures):
    done = run_file(
        graded(), *LIGHT, "models=[ordinal_logistic,logistic]", "dataset.grades=[0,1,2]", *EVERY_ANALYSIS
    )
    assert done.status == 0, done.stderr
    assert estimate("run", "quadratic_kappa") > 0.3 and len(read("run/tables/grades.csv")) == 4
    assert (
        read("run/tables/confusion_matrix.csv").iloc[:, 1:].sum(axis=1).tolist()
        == np.bincount(graded().cad).tolist()
    )


def test_every_analysis_takes_follow_up(sketched_figures):
    settings = (*TIME, "dataset.competing=2", "dataset.columns.chol.modifiable=true")
    done = run_file(followed(competing=True), *LIGHT, "models=[cox,logistic]", *settings, *EVERY_ANALYSIS)
    assert done.status == 0, done.stderr
    assert "Aalen-Johansen" in Path("run/report.html").read_text("utf-8")
    assert "Censored earlier" in set(read("run/tables/box_plots.csv").outcome)


def test_leaving_centres_out_leads_with_them_and_shows_a_centre_of_one_class(sketched_figures):
    table = patients(300).assign(centre=np.arange(300) % 3)
    table.loc[table.index[table.cad == 1][:12], "centre"] = 3
    assert (
        run_file(
            table, *LIGHT, "models=[logistic,knn]", "validation=by_site", "analyses=[centres,comparison]"
        ).status
        == 0
    )
    centres, predictions = (
        read("run/tables/centres.csv"),
        read("run/predictions.csv").query("model == 'logistic'"),
    )
    own = predictions[(table.centre == 0).to_numpy()]
    assert centres.set_index("centre").roc_auc["0"] == pytest.approx(roc_auc_score(own.outcome, own.risk))
    parts = [part for _, part in predictions.groupby(table.centre.to_numpy()) if part.outcome.nunique() == 2]
    pairs = [part.outcome.sum() * (1 - part.outcome).sum() for part in parts]
    within = np.average([roc_auc_score(part.outcome, part.risk) for part in parts], weights=pairs)
    assert read("run/tables/centre_auc.csv").roc_auc[1] == pytest.approx(within)
    assert centres.set_index("centre").note["3"] == "one class only"
    html = Path("run/report.html").read_text("utf-8")
    assert html.index("Left out in turn") < html.index("has an AUC") and "paired bootstrap" in html


def test_the_report_says_when_models_cannot_be_told_apart():
    run_file(patients(), *LIGHT, "models=[logistic_spline,logistic]", "analyses=[comparison]")
    assert "cannot tell it apart" in Path("run/report.html").read_text("utf-8")


def test_the_audit_inflates_noise_only_in_the_wrong_order_and_keeps_that_apart(sketched_figures):
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(300, 8))).add_prefix("x").assign(cad=random.random(300) < 0.25)
    audit = (
        "experiment=leakage_audit",
        "analyses.leakage_audit.factors=[2]",
        "models.random_forest.params.n_estimators=20",
    )
    assert run_file(noise, *audit, *LIGHT[1:]).status == 0
    table = read("run/tables/leakage_audit.csv")
    inflated = table.order.str.contains("INFLATED")
    assert table.roc_auc[~inflated].max() < 0.62 and table.roc_auc[inflated].mean() > 0.75
    assert estimate("run", "roc_auc") < 0.62 and not Path("run/models").exists()


def test_without_analyses_there_is_no_figure(trained):
    assert not (trained / "run/figures").exists() and (trained / "run/report.html").exists()


def test_the_published_figures_stand_beside_ours():
    assert cadrisk("run", "experiment=ten_models", *QUICK, into="run").status == 0
    row = read("run/tables/published.csv").set_index("metric").loc["accuracy"]
    assert (row.published, row.ours) == (0.8142, estimate("run", "accuracy"))


AWKWARD = {
    "30 patients": lambda: patients(30, seed=2),
    "one yes/no predictor": lambda: patients()[["sex", "cad"]],
    "noise": lambda: patients().assign(cad=patients(seed=7).cad),
    "an almost empty column": lambda: patients().assign(
        ldl=[3.1, 4.2, 2.0, *[np.nan] * 197], site=[1, 2] * 100
    ),
}


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("cohort", AWKWARD)
def test_the_default_analyses_cope_with_an_awkward_cohort(cohort, sketched_figures):
    done = run_file(AWKWARD[cohort](), *small("recommended", "logistic"), *LIGHT[1:])
    assert done.status == 0, done.stderr
    assert " nan" not in Path("run/report.html").read_text("utf-8")


def test_a_label_that_no_font_can_draw_is_pointed_out():
    table = patients().rename(columns={"age": "\U00010400\U000e0100\U0010fffd"})
    done = run_file(table, *QUICK, "analyses=[odds_ratios]")
    assert done.status == 0 and "font_missing" in done.stderr and ".label" in done.stderr

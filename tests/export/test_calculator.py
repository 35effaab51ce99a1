"""The calculator in a real browser, against `predict`."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cadrisk as api
from cadrisk.model.steps import Scored
from cadrisk.store.models import open_model
from helpers import LIGHT, ROOT, graded, patients, small

FIXTURES = ROOT / "tests/fixtures"
TREES = ["decision_tree", "random_forest", "extra_trees", "gradient_boosting", "hist_boosting"]
BOOSTERS = ["catboost", "xgboost", "lightgbm"]
REGRESSIONS = ["logistic", "logistic_spline", "ordinal_logistic"]
SCORES = ["ridge", "random_forest_regressor", "xgboost_regressor", "lightgbm_regressor"]
ONE_SPLIT = ("dataset.target=cad", *LIGHT, "validation=holdout", "validation.inner=2")

# Answers each field as a user would, and reads what the page then shows.
ENTER = """(patients) => patients.map((answers) => {
    const boxes = document.querySelectorAll(".field");
    document.forms[0].reset();
    answers.forEach((answer, at) => {
        const number = boxes[at].querySelector(".number");
        const choice = [...boxes[at].querySelectorAll(".choice")].find(
            (label) => label.textContent.trim() === (answer || "Not measured"));
        if (choice) choice.control.checked = true;
        else number.value = answer;
    });
    boxes[0].dispatchEvent(new Event("input", {bubbles: true}));
    const all = (selector) => [...document.querySelectorAll(selector)];
    const shown = !document.getElementById("answer").hidden;
    return {
        risk: shown ? Number(document.getElementById("risk").dataset.value) : null,
        call: Number(document.getElementById("call").dataset.value),
        parts: all("#parts li").map((item) => Number(item.dataset.value)),
        points: all("#points .figure").map((item) => Number(item.textContent.replace("−", "-"))),
        flags: all("#flags li").map((item) => item.textContent).join(" "),
    };
})"""


@pytest.fixture(scope="module")
def tab():
    from playwright.sync_api import sync_playwright

    browsers = list(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])))
    if not browsers:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browsers[0])
        yield browser.new_page(viewport={"width": 360, "height": 740})


@pytest.fixture
def calculator(tab):
    """Exports a model and opens its page, which must raise no error and request nothing."""
    trouble = []
    listeners = {
        "console": lambda message: trouble.append(message.text),
        "pageerror": lambda error: trouble.append(error),
        "request": lambda request: request.is_navigation_request() or trouble.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_page(run, model=None):
        tab.goto(api.export(run, "calculator.html", model).resolve().as_uri())
        return tab

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def stored(name):
    shutil.unpack_archive(FIXTURES / f"{name}.zip")
    return api.Run.open("run")


def page_data():
    return json.loads(
        re.search(r'application/json">(.*?)</script>', Path("calculator.html").read_text("utf-8"))[1]
    )


def cut_points(saved):
    """For each numeric column, the raw values at which the trees in the exported page cut it."""
    body = page_data()["model"]["body"]
    described = [body] if body["is"] == "chain" else body["levels"][0]
    cuts = {column.name: [] for column in saved.columns if not column.levels}
    for chain, description in zip(saved.model.body.chains(), described, strict=False):
        predictor = description["predictor"]
        pairs = set(zip(predictor.get("column", []), predictor.get("threshold", []), strict=True))
        for columns, thresholds, _ in predictor.get("trees", []):
            pairs |= set(zip(columns, thresholds, strict=True))
        names = chain.get_feature_names_out([column.name for column in saved.columns])
        positions = {column.name: position for position, column in enumerate(saved.columns)}
        for step in (step for step in chain.steps if isinstance(step, Scored)):
            for name, lowest_values in zip(names, step.cuts, strict=True):
                cuts.get(name, []).extend(lowest_values)
        for step in (step for step in description["steps"] if step["is"] == "scaled"):
            for column, threshold in sorted(pairs):
                if column < len(names) and names[column] in cuts:
                    position = positions[names[column]]
                    just_above = float(np.nextafter(np.float32(threshold), np.float32(np.inf)))
                    scaled = np.array([threshold, just_above, (threshold + just_above) / 2])
                    cuts[names[column]] += list(scaled * step["spread"][position] + step["centre"][position])
    return cuts


def typed_patients(saved):
    """200 patients as text: some values missing, some on cut points, and half with decimal commas."""
    random = np.random.default_rng(1)
    table = patients(200, seed=2)[[column.name for column in saved.columns]]
    for name, cuts in cut_points(saved).items():
        values = table[name].astype(float)
        if cuts := [cut for cut in cuts if cut >= 0]:
            values = values.mask(random.random(200) < 0.5, random.choice(cuts, 200))
        texts = values.map(lambda value: np.format_float_positional(value, min_digits=4)).where(
            values.notna()
        )
        table[name] = texts.mask(random.random(200) < 0.5, texts.str.replace(".", ","))
    gaps = random.random(table.shape) < 0.1
    gaps[table.mask(gaps).isna().all(axis=1)] = False
    return table.mask(gaps).fillna("")


def assert_same_as_predict(calculator, run, model):
    page = calculator(run, model)
    saved = open_model(run, model)
    table = typed_patients(saved)
    expected = api.predict(run, table, model)
    shown = pd.DataFrame(page.evaluate(ENTER, table.to_numpy().tolist()))
    np.testing.assert_allclose(shown.risk.astype(float), expected.risk, rtol=0, atol=1e-6, err_msg=model)
    if saved.outcome.graded:
        np.testing.assert_allclose(shown.parts.tolist(), expected.filter(like="p_grade"), rtol=0, atol=1e-6)
    else:
        is_clear = (expected.risk - saved.model.decision.threshold).abs() > 1e-9
        assert (shown.call == expected.call)[is_clear].all(), model
    return shown


@pytest.mark.parametrize(
    ("archive", "models"),
    [
        (
            "format_2/families",
            [*REGRESSIONS, *TREES, *BOOSTERS, *SCORES, "recommended"],
        ),
        ("format_2/grades", ["logistic", "ordinal_logistic", "random_forest", *BOOSTERS, "recommended"]),
        ("format_1/families", ["logistic_spline", "xgboost", "recommended"]),
    ],
    ids=["yes_no", "grades", "format_1"],
)
def test_each_family_gives_the_risks_of_predict(calculator, archive, models):
    run = stored(archive)
    for model in models:
        assert_same_as_predict(calculator, run, model)


def test_formulas_quantiles_and_isotonic_calibration(calculator):
    run = api.run(
        *ONE_SPLIT,
        *small("logistic_spline", "xgboost"),
        "preprocessing.derive.ratio=chol/age",
        "preprocessing.derive.angina=(pain == 'typical') and smoker or not (40 < age <= 60)",
        "preprocessing.derive.mixed=max(log(st), -1) + sqrt(abs(chol - 240)) ** 1.5 - min(exp(st), 1 / st)",
        "preprocessing.quantile=[st,chol]",
        "decision.calibration=isotonic",
        data=patients(500),
        folder="run",
    )
    for model in run.manifest["saved_models"]:
        assert_same_as_predict(calculator, run, model)


def test_other_shapes_of_boosted_trees(calculator):
    run = api.run(
        *ONE_SPLIT,
        *small("catboost", "lightgbm"),
        "models.catboost.params.grow_policy=Depthwise",
        "models.lightgbm.params.boosting_type=rf",
        "models.lightgbm.params.subsample=0.7",
        "dataset.grades=[0,1,2]",
        data=graded(),
        folder="run",
    )
    for model in ("catboost", "lightgbm"):
        assert_same_as_predict(calculator, run, model)


def test_a_stack_whose_trees_cut_the_log_odds_of_other_trees(calculator):
    Path("study.yaml").write_text("""
models:
  - deep:
      base: recommended
      passthrough: true
      levels:
        - - sharp: {base: xgboost, grid: null, params: {n_estimators: 80, learning_rate: 0.5}}
          - decision_tree
        - [ridge, logistic]
        - - blender: {base: xgboost, grid: null, params: {n_estimators: 20}}
""")
    assert_same_as_predict(calculator, api.run(*ONE_SPLIT, study="study.yaml", data=patients()), "deep")


def test_a_short_model_asks_only_for_its_columns_and_points_are_shown(calculator):
    models = ["models=[lasso,points]", "models.lasso.max_predictors=3"]
    run = api.run(*ONE_SPLIT, *models, data=patients(), folder="run")
    assert_same_as_predict(calculator, run, "lasso")
    assert len(page_data()["fields"]) <= 3

    shown = assert_same_as_predict(calculator, run, "points")
    assert all(sum(points[:-1]) == points[-1] for points in shown.points)
    by_total = shown.groupby([points[-1] for points in shown.points]).risk
    assert (by_total.max() - by_total.min() < 1e-9).all()
    assert by_total.ngroups > 3 and by_total.min().is_monotonic_increasing


def test_multiple_imputation(calculator):
    models = small("logistic_spline", "xgboost")
    run = api.run(*ONE_SPLIT, *models, "preprocessing.impute=multiple", data=patients(), folder="run")
    for model in ("logistic_spline", "xgboost"):
        assert_same_as_predict(calculator, run, model)


def test_follow_up_with_a_competing_event(calculator):
    table = patients(240)
    random = np.random.default_rng(0)
    times = random.exponential(np.column_stack([9 - 6 * table.cad, np.full((240, 2), 12)]))
    table = table.assign(years=times.min(axis=1).round(2) + 0.01, cad=(times.argmin(axis=1) + 1) % 3)
    settings = ["dataset.time=years", "dataset.horizon=2.5", "dataset.positive=1", "dataset.competing=2"]
    models = small("recommended", "cox", "xgboost", "ridge")
    run = api.run(*ONE_SPLIT, *settings, *models, "models.cox.grid=null", data=table, folder="run")
    for model in ("recommended", "xgboost", "ridge", "cox"):
        shown = assert_same_as_predict(calculator, run, model)
        by_time = np.array(shown.parts.tolist())
        assert (np.diff(by_time) >= 0).all() and (by_time[:, -1] == shown.risk).all()
    page = calculator(run, "cox")
    assert "within 2.5 years" in page.inner_text("h1")
    assert page_data()["parts"][:2] == ["Within 0.5 years", "Within 1 year"]


@pytest.fixture(scope="module")
def clinic(tmp_path_factory, _own_cache):
    """A run with units, ranges, codes, fractions, rare levels, blanks for no, and markup in its names."""
    table = patients()
    random = np.random.default_rng(0)
    table["ef (%)"] = random.integers(20, 70, 200)
    table["share"] = random.random(200).round(2)
    table["crp"] = random.gamma(1, 500, 200).round()
    table["smoker"] = table.smoker.replace("no", "")
    table["pain"] = table.pain.replace("none", "</script><img src=x>")
    table.loc[:5, "pain"] = ["SECRET1", "SECRET2", "SECRET3"] * 2
    table = table.rename(columns={"st": "<b>st</b>"})
    return api.run(
        *ONE_SPLIT,
        "models=[logistic]",
        "dataset.label='<i>CAD</i>'",
        "dataset.columns.age={range: [18, 110], unit: years}",
        "dataset.columns.chol={unit: mg/dL, missing: [999]}",
        data=table,
        folder=tmp_path_factory.mktemp("clinic") / "run",
    )


USUAL = {"age": "60", "sex": "male", "pain": "typical", "chol": "240", "<b>st</b>": "1", "smoker": "yes"}
USUAL |= {"ef (%)": "55", "share": "1", "crp": "300"}


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("age", ["61 years", "６１", " 61. ", ">80", "85+", "19", "110", "6,1e1"]),
        ("chol", ["", "999", "6,2", "1 200", "240 mg/dl", "0.2e3", "-0.5"]),
        ("<b>st</b>", ["1,250", "1.250", ",5", "2 mm", "<0,1", "40"]),
        ("ef (%)", ["55%", "0.55", "0,55 %"]),
        ("share", ["55%", "55"]),
        ("smoker", [""]),
        ("pain", ["other (rare)", "</script><img src=x>"]),
    ],
)
def test_odd_values_are_read_and_flagged_as_predict_does(calculator, clinic, name, texts):
    page = calculator(clinic)
    for text in texts:
        answers = USUAL | {name: text}
        [shown] = page.evaluate(ENTER, [list(answers.values())])
        [expected] = api.predict(clinic, pd.DataFrame([answers])).to_dict("records")
        assert shown["risk"] == pytest.approx(expected["risk"], abs=1e-6), text
        flags = [
            flag.split(": ")[1].removeprefix("missing, ") for flag in expected["flags"].split("; ") if flag
        ]
        assert bool(flags) == bool(shown["flags"]), text
        assert all(flag in shown["flags"] for flag in flags), text


@pytest.mark.parametrize(
    ("label", "text", "message"),
    [
        ("age", "6O", "Not a number"),
        ("age", "1.2.3", "Not a number"),
        ("age", "500", "Outside the plausible range, 18 to 110"),
        ("chol", "6.2 mmol/L", "In another unit: convert it to mg/dL"),
        ("chol", "-9", "Never negative in training"),
        ("chol", "1e99", "Too large for a measurement"),
        ("crp", "1,250", "A fraction or thousands? Type 1.2500 or 1250"),
    ],
)
def test_an_invalid_answer_takes_the_risk_away(calculator, clinic, label, text, message):
    page = calculator(clinic)
    page.evaluate(ENTER, [list(USUAL.values())])
    assert page.is_visible("#risk")
    field = page.get_by_role("textbox", name=label)
    field.fill(text)
    assert "%" not in page.inner_text("#result") + page.inner_text("#glance")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")  # which does not wait for a pause in typing
    assert page.inner_text(".wrong .message") == message
    assert field.get_attribute("aria-invalid") == "true"


def test_by_keyboard_from_an_empty_form_to_the_reasons_of_predict(calculator, trained):
    page = calculator(trained / "run")
    assert not page.is_visible("#risk")
    page.get_by_role("textbox", name="age").focus()
    page.keyboard.type("77")
    for key in ["Enter", "ArrowRight", "Tab", "Space", "Tab", "Tab", "Space", "Tab", "3", ",", "1"]:
        page.keyboard.press(key)
    assert page.get_by_role("checkbox", name="chol Not measured").is_checked()
    assert page.inner_text("#waiting") == "Still to answer: smoker."
    page.get_by_role("button", name="Mark the rest as not measured").press("Enter")

    patient = {"age": 77, "sex": "male", "pain": "atypical", "chol": None, "st": 3.1, "smoker": None}
    [expected] = api.predict(trained / "run", pd.DataFrame([patient]), explain=True).to_dict("records")
    assert page.inner_text("#risk") == f"{expected['risk']:.1%}"
    page.wait_for_selector("#reasons li")
    assert f"{expected['risk']:.1%}" in page.get_by_role("status").text_content()
    for rank, item in enumerate(page.query_selector_all("#reasons li"), 1):
        effect = float(item.get_attribute("data-value"))
        label = item.query_selector(".label").inner_text().replace("not measured", "missing")
        direction = "raises" if effect > 0 else "lowers"
        assert expected[f"reason_{rank}"] == f"{label} ({direction} log-odds by {abs(effect):.2g})"
    assert rank == 3

    page.get_by_role("button", name="New patient").press("Enter")
    assert not page.is_visible("#risk") and page.get_by_role("textbox", name="age").input_value() == ""
    assert page.evaluate(ENTER, [[""] * 6])[0]["risk"] is None
    assert "No predictor has a value" in page.inner_text("#waiting")


def test_users_text_stays_text_and_the_page_fits_a_phone(calculator, clinic):
    page = calculator(clinic)
    page.evaluate(ENTER, [list((USUAL | {"pain": "</script><img src=x>", "<b>st</b>": "40"}).values())])
    page.wait_for_selector("#reasons li")
    assert page.inner_text("h1") == "Risk of <i>CAD</i>"
    assert "<b>st</b> 40" in page.inner_text("#reasons") and "<b>st</b>: far" in page.inner_text("#flags")
    assert page.query_selector_all("img, b, i") == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert "SECRET" not in Path("calculator.html").read_text("utf-8")

    metrics = clinic.metrics.set_index("metric").estimate
    about = page.inner_text("#about")
    assert "200 patients" in about and f"In held-out patients, its AUC is {metrics['roc_auc']:.2f}" in about
    assert f"{open_model(clinic).model.decision.threshold:.1%} or more" in about
    assert f"found {metrics['recall']:.0%}" in about and f"cleared {metrics['specificity']:.0%}" in about


def test_a_page_whose_model_was_changed_gives_no_risk(calculator, trained):
    page = calculator(trained / "run")
    path = Path("calculator.html")
    path.write_text(re.sub(r'"intercepts":\[.*?\]', '"intercepts":[3]', path.read_text("utf-8")), "utf-8")
    page.reload()
    assert page.evaluate(ENTER, [["60", "male", "none", "240", "1", "no"]])[0]["risk"] is None
    assert "Export it again" in page.inner_text("#waiting")

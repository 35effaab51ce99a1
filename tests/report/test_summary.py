"""Each sentence of the summary appears when it must, and in none of the cohorts where it must not."""

from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import cadrisk as api
from cadrisk.report.figures import Drawing
from cadrisk.report.stored import read_report
from helpers import LIGHT, QUICK, graded, patients
from regressions import TIME, followed

GIVEN = ("models=[given]", "models.given.risk=risk")


def simulated(n=1500, strength=1.2, seed=0):
    """With the true log-odds in `x`, and a marker and a sex that mean nothing."""
    random = np.random.default_rng(seed)
    x = strength * random.normal(size=n)
    table = pd.DataFrame(
        {"x": x, "noise": random.normal(size=n), "sex": random.choice(["female", "male"], n)}
    )
    return table.assign(cad=(random.random(n) < expit(x)).astype(int))


def scored(slope=1.0, shift=0.0, n=1500):
    table = simulated(n)
    return table.assign(risk=expit(slope * table.x + shift))


def in_centres(shifts):
    """Each centre has its own baseline, and a predictor gives the centre away."""
    table = simulated(1200).assign(site=np.arange(1200) % len(shifts))
    shift = np.array(shifts)[table.site]
    random = np.random.default_rng(1)
    cad = random.random(1200) < expit(table.x + shift)
    return table.assign(cad=cad.astype(int), noise=table.noise + 3 * (shift > 1))


def unequal_sexes():
    """Women's risks are lower, and men's marker means more than the model can know."""
    table = simulated()
    male = table.sex == "male"
    cad = np.random.default_rng(1).random(len(table)) < expit(table.x / 2 + 2.5 * male - 2)
    return table.assign(cad=cad.astype(int))


def with_gaps():
    table = patients(150)
    table.loc[::3, "st"] = np.nan
    table.loc[5, "chol"] = 2400
    return pd.concat([table, table[:40].assign(age=table.age + 1)]).rename_axis("patient_id").reset_index()


def over_time(*, is_awkward):
    """If awkward, the hazards cross, and old patients are censored sooner."""
    if not is_awkward:
        return followed(400)
    random = np.random.default_rng(0)
    table = patients(900)[["age", "sex"]]
    event = 7 * random.exponential(size=900) ** np.where(table.sex == "male", 2.5, 0.4)
    left = random.uniform(1, 14, 900) * np.exp((57 - table.age) / 30)
    return table.assign(cad=(event < left).astype(int), years=np.minimum(event, left))


PRETEST = "dataset.pretest={age:age,male:{sex:[male]},typical:{pain:[typical]},atypical:{pain:[atypical]}}"
USUAL = "analyses=[decision_curve,comparison,subgroups,sample_size,shap,added_value]"
PAIR = ("models=[logistic,{poor:{base:logistic,label:Poor,features:[noise]}}]", USUAL)
COHORTS = {
    "sound": (simulated, *PAIR, "analyses.added_value.markers=[x]"),
    "noise": (
        lambda: simulated(120).assign(cad=simulated(120, seed=5).cad),
        *PAIR,
        "analyses.added_value.markers=[x]",
    ),
    "overshrunk": (simulated, "models.logistic.grid.C=[0.001]"),
    "too good": (lambda: simulated(400, strength=9), "dataset.confirm=[x]"),
    "holdout": (simulated, "validation=holdout"),
    "gaps": (with_gaps,),
    "grades": (graded, "dataset.grades=[0,1,2]"),
    "right score": (scored, *GIVEN, "analyses=[subgroups]"),
    "nearly right score": (lambda: scored(slope=1.05, shift=0.08, n=20_000), *GIVEN),
    "high and extreme score": (lambda: scored(slope=2, shift=1.5), *GIVEN, "analyses=[subgroups]"),
    "low and timid score": (lambda: scored(slope=0.5, shift=-1), *GIVEN, "analyses=[subgroups]"),
    "beside a score": (scored, "models=[logistic,given]", "models.given.risk=risk", "analyses=[comparison]"),
    "like centres": (lambda: in_centres([0, 0, 0]), "analyses=[centres]"),
    "unlike centres": (lambda: in_centres([-1.5, 0, 2]), "analyses=[centres]"),
    "two centres": (lambda: in_centres([0, 0]), "dataset.site=site", "analyses=[centres]"),
    "by site": (lambda: in_centres([-1.5, 0, 2]), "validation=by_site", "analyses=[centres]"),
    "later patients": (
        lambda: simulated(1000).assign(seen=pd.date_range("2020-01-01", periods=1000)),
        *("validation=temporal", "validation.date=seen", "validation.cutoff=2021-09-01"),
    ),
    "unequal sexes": (unequal_sexes, "analyses=[subgroups]"),
    "pretest": (lambda: patients(400), PRETEST, "analyses=[clinical_scores]"),
    "follow-up": (lambda: over_time(is_awkward=False), *TIME, "analyses=[hazard_ratios]"),
    "awkward follow-up": (lambda: over_time(is_awkward=True), *TIME, "analyses=[hazard_ratios]"),
    "audit": (
        lambda: simulated(200),
        *("analyses=[leakage_audit,split_lottery]", "analyses.leakage_audit.factors=[1]"),
        "analyses.split_lottery.splits=3",
    ),
}

# A phrase of each sentence: the cohorts that must have it, and those that must not.
SENTENCES = {
    "1,500 patients, described by 3 predictors": ("sound", "noise"),
    "190 rows of 150 patients": ("gaps", "sound"),
    "at 3 centres": ("like centres", "sound, two centres"),
    "is present in": ("sound, grades", "follow-up"),
    "a grade of": ("grades", "sound"),
    "by Kaplan-Meier": ("follow-up", "sound"),
    "allowing for which patients were censored": ("awkward follow-up", "follow-up"),
    "Median follow-up is": ("follow-up", "sound"),
    "Follow-up ended before the horizon": ("follow-up", "sound"),
    "held-out rows": ("holdout, later patients", "sound"),
    "In cross-validation": ("sound", "right score, holdout"),
    "In held-out patients, the model": ("holdout", "sound"),
    "Pooled over the centres left out": ("by site", "unlike centres"),
    "after the training period": ("later patients", "sound"),
    "In these patients": ("right score", "sound"),
    "has an AUC of": ("sound", "grades"),
    "at 5 years and a C-index": ("follow-up", "sound"),
    "quadratic kappa": ("grades", "sound"),
    "AUC for any disease": ("grades", "sound"),
    "At its threshold it finds": ("sound", "grades"),
    "Its calibration slope is": ("sound, holdout, right score", "noise, by site"),
    "and observed:expected is": ("right score, later patients", "sound, holdout, by site, follow-up"),
    "shows only in other patients": ("sound", "right score, noise"),
    "The signal is too weak": ("noise", "sound, by site, right score"),
    "Acting on it is clearly better": ("sound", "noise"),
    "no range of thresholds": ("noise", "sound"),
    "relies most on x": ("sound", "holdout"),
    "It is better on ROC-AUC": ("sound", "noise"),
    "cannot tell it apart": ("noise", "sound"),
    "On ROC-AUC, the data rule out": ("noise", "sound"),
    "That score's observed:expected": ("beside a score", "sound"),
    "'x' adds information": ("sound", "noise"),
    "is not shown to add information": ("noise", "sound"),
    "Against the best clinical pre-test score": ("pretest", "sound"),
    "Comparing only patients of the same centre": ("like centres, two centres", "by site, sound"),
    "Left out in turn": ("like centres, by site", "two centres"),
    "prediction interval for a new centre": ("like centres, by site", "two centres"),
    "Resampling before the split": ("audit", "sound"),
    "random splits": ("audit", "sound"),
    "not shown to do better than chance": ("noise", "sound"),
    "An AUC this high is rare": ("too good", "sound"),
    "The risks are too extreme": ("high and extreme score", "noise, sound, right score, nearly right score"),
    "The risks are too moderate": ("overshrunk, low and timid score", "noise, sound, right score"),
    "The risks are too high,": ("high and extreme score", "sound, right score, nearly right score, by site"),
    "The risks are too low,": ("low and timid score", "sound, right score, by site"),
    "all estimates are imprecise": ("noise", "sound"),
    "their values were imputed": ("gaps", "pretest"),
    "lies far from the usual": ("gaps", "sound"),
    "This validation is internal": ("sound, holdout", "right score, by site, later patients"),
    "The cohort is small": ("noise", "sound"),
    "in the group 'sex: female' and": ("unequal sexes", "sound, right score, noise"),
    "Risks are too high in the group": ("high and extreme score", "right score, noise, unequal sexes"),
    "Risks are too low in the group": ("low and timid score", "right score, noise, unequal sexes"),
    "comes from differences between centres": ("unlike centres", "like centres"),
    "do not carry over to a new centre": ("unlike centres, by site", "like centres"),
    "hazards are not proportional for sex": ("awkward follow-up", "follow-up"),
    "No check raised a concern": ("right score", "sound"),
}


@pytest.fixture(scope="module")
def summary(tmp_path_factory):
    @cache
    def of(cohort):
        table, *overrides = COHORTS[cohort]
        own_models = any(override.startswith("models=[given") for override in overrides)
        settings = [*(LIGHT if own_models else QUICK), "bootstrap=200", "save_models=false", *overrides]
        with patch("cadrisk.report.figures.render", lambda exhibit: Drawing(b"", b"", 1)):
            run = api.run(
                "dataset.target=cad", *settings, data=table(), folder=tmp_path_factory.mktemp("run")
            )
        assert not run.failures
        return " ".join(" ".join(part) for part in read_report(run).report.summary.values())

    return of


def test_each_sentence_appears_when_it_must_and_only_then(summary):
    """One test, so that each cohort runs once however the tests are spread over processes."""
    wrong = []
    for phrase, (must, must_not) in SENTENCES.items():
        wrong += [f"{name} lacks '{phrase}'" for name in must.split(", ") if phrase not in summary(name)]
        wrong += [f"{name} has '{phrase}'" for name in must_not.split(", ") if phrase in summary(name)]
    assert not wrong


def test_duke_women_are_worried_about(reference, no_figures):
    table = pd.read_csv(reference("wild/acath.csv")).drop(columns="sigdz")
    run = api.run("dataset.target=tvdlm", *QUICK, "analyses=[subgroups]", data=table)
    assert "the model misses far more" in Path(run.report).read_text("utf-8")

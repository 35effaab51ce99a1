"""Each statistic against an implementation that is not ours, or a published value."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from dcurves import dca
from hypothesis import given
from hypothesis import strategies as st
from patsy import dmatrix
from scipy import optimize, stats
from scipy.special import expit, logit
from sklearn import metrics as sk
from sklearn.isotonic import IsotonicRegression
from statsmodels.stats.multitest import multipletests

from cadrisk.arrays import to_risks
from cadrisk.config.schema import DecisionConfig
from cadrisk.outcomes.yes_no import YesNo
from cadrisk.pipeline.decision import learn_decision
from cadrisk.pipeline.recipes import Learner
from cadrisk.stats import inference
from cadrisk.stats.bootstrap import Bootstrap
from cadrisk.stats.firth import Firth
from cadrisk.stats.metrics import BINARY, REGRESSION, find_metric
from cadrisk.stats.sample import Predicted, Sample
from cadrisk.stats.sample_size import minimum_sample_size


def glm(y, design, **options):
    return sm.GLM(y, design, sm.families.Binomial(), **options).fit(tol=1e-12)


def ici(y, p):
    knots = np.quantile(logit(p), [0.05, 0.35, 0.65, 0.95])
    inputs = {"x": logit(p), "k": knots}
    design = dmatrix("cr(x, knots=k[1:3], lower_bound=k[0], upper_bound=k[3]) - 1", inputs)
    return np.abs(glm(y, design).fittedvalues - p).mean()


REFERENCES = {
    "roc_auc": sk.roc_auc_score,
    "pr_auc": sk.average_precision_score,
    "brier": sk.brier_score_loss,
    "scaled_brier": sk.d2_brier_score,
    "log_loss": sk.log_loss,
    "accuracy": lambda y, p: sk.accuracy_score(y, p >= 0.5),
    "recall": lambda y, p: sk.recall_score(y, p >= 0.5),
    "specificity": lambda y, p: sk.recall_score(y, p >= 0.5, pos_label=0),
    "precision": lambda y, p: sk.precision_score(y, p >= 0.5),
    "npv": lambda y, p: sk.precision_score(y, p >= 0.5, pos_label=0),
    "f1": lambda y, p: sk.f1_score(y, p >= 0.5),
    "f2": lambda y, p: sk.fbeta_score(y, p >= 0.5, beta=2),
    "macro_f1": lambda y, p: sk.f1_score(y, p >= 0.5, average="macro"),
    "mcc": lambda y, p: sk.matthews_corrcoef(y, p >= 0.5),
    "observed_expected": lambda y, p: y.sum() / p.sum(),
    "calibration_slope": lambda y, p: glm(y, sm.add_constant(logit(p))).params[1],
    "calibration_intercept": lambda y, p: glm(y, np.ones(len(y)), offset=logit(p)).params[0],
    "ici": ici,
    "mae": sk.mean_absolute_error,
    "rmse": sk.root_mean_squared_error,
    "r2": sk.r2_score,
}


def simulated(seed, n=300, digits=2):
    """Miscalibrated risks, rounded so that some are tied."""
    random = np.random.default_rng(seed)
    x = random.normal(size=n)
    return (random.random(n) < expit(x)).astype(int), expit(1.4 * x + 0.3).round(digits).clip(0.01, 0.99)


def test_no_metric_lacks_a_reference():
    assert REFERENCES.keys() == (BINARY | REGRESSION).keys()


@pytest.mark.parametrize("name", REFERENCES)
def test_metric_and_its_resamples(name):
    y, p = simulated(0)
    formula, plain = find_metric(name).formula, Sample.of(y, p)
    assert formula(plain)[0] == pytest.approx(REFERENCES[name](y, p), abs=1e-4 if name == "ici" else 1e-9)
    if name == "ici":
        return  # its draws are made otherwise; see below

    drawn = np.random.default_rng(1).integers(len(y), size=(5, len(y)))
    weights = np.array([np.bincount(rows, minlength=len(y)) for rows in drawn], float).T
    # Resamples stop their logistic fits a step early.
    tolerance = {"calibration_slope": 1e-3, "calibration_intercept": 1e-3}.get(name, 1e-9)
    expected = [REFERENCES[name](y[rows], p[rows]) for rows in drawn]
    np.testing.assert_allclose(formula(plain.resampled(weights)), expected, atol=tolerance)


@given(st.integers(0, 10_000), st.integers(10, 60), st.integers(0, 3))
def test_ranking_metrics_with_any_ties(seed, n, digits):
    y, p = simulated(seed, n, digits)
    y[:2] = 0, 1
    for name in ("roc_auc", "pr_auc"):
        assert BINARY[name].formula(Sample.of(y, p))[0] == pytest.approx(REFERENCES[name](y, p))


def test_what_is_undefined_is_not_a_number():
    separated = Sample.of(np.array([0, 0, 0, 1, 1, 1]), np.array([0.1, 0.2, 0.3, 0.7, 0.8, 0.9]))
    one_class = Sample.of(np.ones(4, int), np.array([0.1, 0.2, 0.3, 0.7]))
    constant = Sample.of(np.array([0, 1, 0, 1]), np.full(4, 0.3))
    for name, sample in [
        ("calibration_slope", separated),
        ("roc_auc", one_class),
        ("calibration_slope", constant),
    ]:
        assert np.isnan(BINARY[name].formula(sample)[0])


def test_graded_metrics():
    random = np.random.default_rng(0)
    chances = random.dirichlet(np.ones(4), 300)
    y, call = (chances.cumsum(axis=1) < random.random((300, 1))).sum(axis=1), chances.argmax(axis=1)
    expected = {
        "quadratic_kappa": sk.cohen_kappa_score(y, call, weights="quadratic"),
        "ranked_probability_score": np.mean(
            [sk.brier_score_loss(y <= k, chances[:, : k + 1].sum(axis=1)) for k in range(3)]
        ),
        "macro_f1": sk.f1_score(y, call, average="macro"),
        "accuracy": sk.accuracy_score(y, call),
        "log_loss": sk.log_loss(y, chances),
        "roc_auc_grade_2": sk.roc_auc_score(y >= 2, chances[:, 2:].sum(axis=1)),
    }
    sample = Sample.of(y, to_risks(chances), call)
    assert {name: find_metric(name).formula(sample)[0] for name in expected} == pytest.approx(expected)


def test_net_benefit():
    (y, p), thresholds = simulated(0), [0.1, 0.2, 0.5, 0.75]
    theirs = dca(pd.DataFrame({"y": y, "p": p}), "y", ["p"], thresholds).query("model == 'p'").net_benefit
    np.testing.assert_allclose(Sample.of(y, p).net_benefit(np.array(thresholds))[:, 0], theirs)


def auc_interval(y, p, patient, repeats=1):
    bootstrap = Bootstrap(patient, np.arange(len(y)), 2000, 0)
    return bootstrap.estimate(BINARY["roc_auc"].formula, [Sample.of(y, p)] * repeats).table[0]


def test_the_interval_is_scipys_percentile_interval():
    y, p = simulated(0)

    def auc(y, p, axis):
        ranks, sick = stats.rankdata(p, axis=axis), y.sum(axis=axis)
        return ((ranks * y).sum(axis=axis) - sick * (sick + 1) / 2) / (sick * (y.shape[axis] - sick))

    theirs = stats.bootstrap((y, p), auc, paired=True, method="percentile", rng=0).confidence_interval
    np.testing.assert_allclose(auc_interval(y, p, np.arange(300))[1:], theirs, atol=0.005)


def test_copies_of_a_patient_and_repeats_do_not_narrow_the_interval():
    (y, p), patient = simulated(0), np.arange(300)
    once = auc_interval(y, p, patient)
    np.testing.assert_allclose(auc_interval(np.tile(y, 4), np.tile(p, 4), np.tile(patient, 4)), once)
    np.testing.assert_allclose(auc_interval(y, p, patient, repeats=3), once)


def interval_of(metric, y, p):
    rows = np.arange(len(y))
    return Bootstrap(rows, rows, 500, 0).measure([BINARY[metric]], [Sample.of(y, p)]).table[0]


def test_the_interval_of_ici_covers_a_perfect_and_a_poor_calibration():
    random = np.random.default_rng(0)
    covered = []
    for shift in np.repeat([0, 0.6], 20):
        x = random.normal(size=400)
        y = (random.random(400) < expit(x)).astype(int)
        ici, low, high = interval_of("ici", y, expit(x + shift))
        assert low <= ici <= high
        covered.append(low <= np.mean(expit(x + shift) - expit(x)) <= high)
    assert np.mean(covered) >= 0.9


def test_a_share_of_one_gets_wilsons_interval():
    y = np.repeat([0, 1], [50, 8])
    wilson = stats.binomtest(8, 8).proportion_ci(method="wilson")
    np.testing.assert_allclose(interval_of("recall", y, 0.2 + 0.6 * y), [1, *wilson], atol=1e-6)


def test_corrected_comparison_is_a_t_test_with_a_wider_error():
    differences = np.random.default_rng(0).normal(0.01, 0.02, 15)
    plain, widening = stats.ttest_1samp(differences, 0), np.sqrt(1 + 15 / 4)
    mean, _, high, p = inference.corrected_difference(differences.mean(), differences, 1 / 4)
    assert high - mean == pytest.approx((plain.confidence_interval().high - mean) * widening)
    assert p == pytest.approx(2 * stats.t.sf(plain.statistic / widening, 14))


def test_minimum_sample_size_matches_pmsampsize():
    assert minimum_sample_size(0.288, 24, 0.174) == (623, 662, 221)
    assert minimum_sample_size(0.55, 24, 0.174) == (255, 532, 221)


def test_firth_adds_a_half_to_each_cell_of_a_separated_table():
    x, y = np.repeat([0, 0, 1], [12, 5, 7]), np.repeat([0, 1, 1], [12, 5, 7])
    assert Firth.fit(sm.add_constant(x), y).coefficients[1] == pytest.approx(np.log(7.5 * 12.5 / (0.5 * 5.5)))


def test_firth_maximises_the_penalised_likelihood():
    y, p = simulated(0, 40)
    design = sm.add_constant(logit(p))
    model = sm.Logit(y, design)
    best = optimize.minimize(
        lambda b: -model.loglike(b) - np.linalg.slogdet(-model.hessian(b))[1] / 2, [0, 0]
    )
    np.testing.assert_allclose(Firth.fit(design, y).coefficients, best.x, atol=1e-4)


def decided(y, p, **settings):
    learner = Learner("sklearn.linear_model.LogisticRegression")
    return learn_decision(DecisionConfig(**settings), learner, YesNo(y), Predicted.of(np.arange(len(y)), p))


def test_thresholds():
    y, p = simulated(0, digits=9)
    false, found, thresholds = sk.roc_curve(y, p, drop_intermediate=False)
    for rule, expected in [("youden", np.argmax(found - false)), ("sensitivity", np.argmax(found >= 0.9))]:
        decision = decided(y, p, calibration="none", threshold=rule)
        assert decision.threshold == thresholds[expected]
        assert decision.call(np.array([[decision.threshold]])) == 1


def test_isotonic_recalibration():
    y, p = simulated(0)
    decision = decided(y, p, calibration="isotonic")
    # Ours stays off 0 and 1 by one patient's worth.
    np.testing.assert_allclose(
        decision.risks(p[:, None])[:, 0], IsotonicRegression().fit_transform(p, y), atol=0.008
    )


@pytest.mark.parametrize("seed", range(5))
def test_holm_is_that_of_statsmodels(seed):
    p = np.random.default_rng(seed).choice([0.001, 0.01, 0.02, 0.04, 0.3, 0.9, np.nan], 2 + 2 * seed)
    np.testing.assert_allclose(inference.holm(p), multipletests(p, method="holm")[1])

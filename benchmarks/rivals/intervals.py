"""Bootstrap intervals of eight metrics, as a loop over scikit-learn's functions."""

import joblib
import numpy as np
from sklearn import metrics


def _scores(y, risk):
    call = risk >= 0.5
    by_call = (metrics.accuracy_score, metrics.precision_score, metrics.recall_score, metrics.f1_score)
    by_risk = (metrics.roc_auc_score, metrics.average_precision_score, metrics.brier_score_loss)
    specificity = metrics.recall_score(y, call, pos_label=0)
    return [specificity, *(f(y, call) for f in by_call), *(f(y, risk) for f in by_risk)]


def intervals(y, risk, n_jobs):
    draws = np.random.default_rng(0).integers(len(y), size=(2000, len(y)))
    scores = joblib.Parallel(n_jobs)(joblib.delayed(_scores)(y[drawn], risk[drawn]) for drawn in draws)
    return np.quantile(scores, [0.025, 0.975], axis=0)

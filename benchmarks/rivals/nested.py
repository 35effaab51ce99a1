"""scikit-learn's nested GridSearchCV on the folds of a finished study, with the final model, on one core."""

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def encoder(study):
    categorical = [position for position, column in enumerate(study.cohort.columns) if column.levels]
    one_hot = OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False)
    return make_column_transformer((one_hot, categorical), remainder=StandardScaler())


def held_out_risks(study, estimator, grid):
    X = study.cohort.X
    y = study.cohort.y
    risks = np.empty(len(y))
    for split in [*study.scheme.first_repeat, study.scheme.final]:
        inner = [[np.searchsorted(split.train, rows) for rows in fold] for fold in split.inner]
        search = GridSearchCV(estimator, grid, scoring="neg_log_loss", cv=inner)
        search.fit(X[split.train], y[split.train])
        if len(split.test):
            risks[split.test] = search.predict_proba(X[split.test])[:, 1]
    return risks

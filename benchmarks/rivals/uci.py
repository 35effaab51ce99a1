"""The UCI table as a scikit-learn user would encode it, with the level codes that cadrisk gives."""

import pandas as pd

LEVELS = {
    "sex": ["Female", "Male"],
    "cp": ["typical angina", "atypical angina", "non-anginal", "asymptomatic"],
    "fbs": [False, True],
    "restecg": ["normal", "st-t abnormality", "lv hypertrophy"],
    "exang": [False, True],
    "slope": ["upsloping", "flat", "downsloping"],
    "thal": ["normal", "fixed defect", "reversable defect"],
}


def encode(table: pd.DataFrame):
    codes = {
        name: table[name].map({level: at for at, level in enumerate(own)}) for name, own in LEVELS.items()
    }
    return table.assign(**codes).drop(columns=["id", "dataset", "num"]).to_numpy(float)

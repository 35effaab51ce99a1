"""The TRIPOD+AI checklist, with where the report answers each item."""

import pandas as pd

from cadrisk.analyses.common.section import Exhibit, Section

# Item, topic in our words, and the sections that answer it. An item without any is the author's.
_ITEMS = (
    ("1–4", "Title, abstract, background and objectives", ()),
    ("5, 6", "Data sources, dates, setting, eligibility and treatments", ()),
    ("7", "Data preparation and quality checks", ("findings", "methods")),
    ("8, 9", "How the outcome and the predictors were defined and assessed", ()),
    ("10", "Sample size", ("sample_size",)),
    ("11", "Missing data", ("methods", "characteristics", "complete_case")),
    ("12a–c", "Partitioning, handling of predictors, tuning and internal validation", ("methods", "choices")),
    ("12d, 23b", "Differences between centres", ("centres",)),
    (
        "12e",
        "Measures and plots of performance",
        ("performance", "discrimination", "calibration", "decision_curve"),
    ),
    ("12f, 24", "Model updating", ("updating",)),
    ("12g", "How predictions were calculated", ("methods",)),
    ("13", "Class imbalance and recalibration", ("methods",)),
    ("14", "Fairness", ("subgroups",)),
    ("15", "Model output and thresholds", ("methods", "choices")),
    ("16", "Differences between development and evaluation data", ()),
    ("17–19", "Ethics, open science, and patient and public involvement", ()),
    ("20a–c", "Patient flow and characteristics", ("flow", "characteristics")),
    ("21", "Patients and events in each analysis", ("flow", "choices")),
    ("22", "The usable model", ("model",)),
    ("23a", "Performance with intervals, also in subgroups", ("performance", "subgroups")),
    ("25, 26", "Interpretation and limitations", ()),
    ("27a", "Missing or poor input when the model is used", ("model",)),
    ("27b–c", "Users' expertise, and next steps", ()),
)


def checklist(sections: dict[str, Section]) -> Section:
    rows = [
        (item, topic, "; ".join(sections[key].title for key in keys if key in sections) or "For the author")
        for item, topic, keys in _ITEMS
    ]
    table = pd.DataFrame(rows, columns=["TRIPOD+AI item", "topic", "where"]).iloc[:, [1, 0, 2]]
    return Section("TRIPOD+AI", [], [Exhibit("tripod", "Where each item is answered.", table)])

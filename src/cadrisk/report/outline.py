"""The reader's questions, and the sections that answer each."""

from dataclasses import replace

from cadrisk.analyses.common.section import Section

_FURTHER = "Further analyses"
_PARTS = {
    "Who was studied?": "flow characteristics case_mix describe sample_size",
    "How good is the model?": "performance published severity discrimination calibration over_time updating",
    "Would it help in practice?": "decision_curve rule_out errors",
    "Is it better than the alternatives?": "comparison clinical_scores added_value selection stacking cost",
    "Does it hold for everyone?": "centres subgroups complete_case instability noise",
    "What drives the risk?": "odds_ratios hazard_ratios shap effects importance lime pareto",
    "How do I use it?": "model equation points",
    _FURTHER: "",
    "How was it done?": "methods findings choices tripod",
}
_DETAIL = {
    "sample_size",
    "stacking",
    "complete_case",
    "effects",
    "importance",
    "findings",
    "choices",
    "tripod",
}


def outline(sections: dict[str, Section]) -> tuple[dict[str, Section], dict[str, tuple[str, ...]]]:
    """The sections in reading order with their detail folded, and each part's keys."""
    part_of = {key: part for part, keys in _PARTS.items() for key in keys.split()}
    parts = {part: tuple(key for key in sections if part_of.get(key, _FURTHER) == part) for part in _PARTS}
    ordered = {
        key: replace(sections[key], folded=sections[key].folded or key in _DETAIL)
        for keys in parts.values()
        for key in keys
    }
    return ordered, {part: keys for part, keys in parts.items() if keys}

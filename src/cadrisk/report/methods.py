"""A methods paragraph ready for a manuscript, written from the config that ran."""

from cadrisk.analyses.common.section import Section, in_words
from cadrisk.config.schema import ModelConfig
from cadrisk.errors import counted
from cadrisk.evaluation.evaluation import Development, Evaluation
from cadrisk.stats.metrics import find_metric

_SCALES = {
    "standard": "standardised",
    "half": "centred and divided by two standard deviations",
    "minmax": "scaled to the range 0 to 1",
    "none": "left unscaled",
}
_OUTLIERS = {
    "keep": "",
    "clip": (
        "Values more than three interquartile ranges beyond the "
        "quartiles were winsorised, at most 2% at each end."
    ),
    "remove": (
        "Training rows with a value more than 1.5 interquartile ranges beyond the quartiles were removed."
    ),
}
_IN_TEXT = {"log_loss": "log loss", "accuracy": "accuracy"}
_CALIBRATIONS = {"platt": "Platt scaling", "isotonic": "isotonic regression"}


def methods(evaluation: Evaluation, versions: dict[str, str]) -> Section:
    cohort, config = evaluation.cohort, evaluation.config
    records = f"{len(cohort):,} records of " * (cohort.patients < len(cohort))
    opening = (
        f"We analysed {records}"
        f"{counted(cohort.patients, 'patient')} ({cohort.title}), with "
        f"{counted(len(cohort.columns), 'predictor')}."
    )
    if isinstance(evaluation, Development):
        body = [
            _validation(evaluation),
            _preparation(evaluation.models[evaluation.primary]),
            _models(evaluation),
        ]
        body += [_decisions(evaluation)]
        caveat = (
            " They treat the held-out predictions as fixed, and so leave out the variance from refitting."
        )
    else:
        body, caveat = (
            ["The saved model, with its imputation, calibration and threshold, was applied unchanged."],
            "",
        )
    closing = (
        f"Intervals are 95% percentile intervals from {config.bootstrap:,} "
        f"bootstrap samples of patients.{caveat} "
        f"The analysis used cadrisk {versions['cadrisk']} with scikit-learn "
        f"{versions['scikit-learn']} and seed {config.seed}."
    )
    text = [" ".join(filter(None, [opening, *body, closing]))]
    return Section("Methods", text + [f"Data: {config.dataset.credit}."] * bool(config.dataset.credit), [])


def _validation(development: Development) -> str:
    settings, outer = development.config.validation, development.scheme.outer
    repeats = outer[-1].repeat + 1
    design = {
        "nested": f"stratified {settings.folds}-fold cross-validation",
        "holdout": f"a stratified split that held out {settings.test_size:.0%} of patients",
        "by_site": "leaving out one centre at a time",
        "temporal": f"training on records before {settings.cutoff} and testing on the later ones",
    }[settings.scheme]
    text = f"Performance was estimated by {design}{f', repeated {repeats} times' * (repeats > 1)}. "
    text += (
        "Metrics were computed on the pooled held-out "
        f"risks{' of each repeat and then averaged' * (repeats > 1)}. "
    )
    text += "All records of a patient were kept together. " * (
        development.cohort.patients < len(development.cohort)
    )
    text += "The centre was not a predictor. " * (development.cohort.site is not None)
    return (
        text
        + f"Every step below was learned within each training set, with {len(outer[0].inner)} inner folds."
    )


def _preparation(model: ModelConfig) -> str:
    steps = model.preprocessing
    derived = in_words([f"{name} = {formula}" for name, formula in steps.derive.items()])
    settings = in_words([f"{key} {value}" for key, value in model.augmentation.params.items()])
    sentences = [
        derived and f"We derived {derived}.",
        f"Missing numbers were replaced by the {steps.impute} and missing categories by the "
        f"{steps.impute_levels.replace('_', ' ')} "
        f"level{', with missing-value indicators' * steps.indicators}.",
        _OUTLIERS[steps.outliers],
        f"Numbers were {_SCALES[steps.scale]}"
        f"{f', after a quantile transform of {in_words(steps.quantile)}' * bool(steps.quantile)}, "
        "and categories were "
        f"{'one-hot' if steps.encode == 'onehot' else 'label'} encoded.",
        f"Training rows were resampled with {model.augmentation.label} ({settings})."
        if model.augmentation.active
        else "No resampling was used.",
    ]
    return " ".join(filter(None, sentences))


def _model(model: ModelConfig) -> str:
    if model.levels:
        first, *above = (in_words([_model(member) for member in level.values()]) for level in model.levels)
        if str(next(iter(model.levels[-1].values())).estimator).endswith(".Average") and len(above) == 1:
            return f"{model.label}, the mean log-odds of {first}"
        return f"{model.label}, a stack of {first}, followed by {', and then by '.join(above)}"
    grid = "; ".join(f"{axis} = {', '.join(map(str, values))}" for axis, values in model.grid.items())
    return f"{model.label} ({grid})" if grid else model.label


def _models(development: Development) -> str:
    search, models = development.config.search, [development.models[name] for name in development.predictions]
    how = (
        "grid search"
        if search.method == "grid"
        else f"Bayesian search with {search.trials} trials between their extremes"
    )
    text = f"The {'models were' if len(models) > 1 else 'model was'}: {'; '.join(map(_model, models))}."
    if any(chosen for fold in development.final.values() for _, _, chosen in fold.developed.parts()):
        text += (
            f" The settings in parentheses were chosen by {how} on "
            f"the inner {_IN_TEXT.get(search.metric) or find_metric(search.metric).label}"
        )
        scored = any(fold.developed.scale == "score" for fold in development.final.values())
        text += (
            " (ROC-AUC for models that give a score)."
            if scored and search.metric in ("log_loss", "brier")
            else "."
        )
    first = models[0]
    if own := [
        m.label
        for m in models
        if (m.preprocessing, m.augmentation) != (first.preprocessing, first.augmentation)
    ]:
        text += f" The preparation differed for {in_words(own)}, as the run's manifest records."
    return text


def _decisions(development: Development) -> str:
    settings, text = development.config.decision, ""
    for method, name in _CALIBRATIONS.items():
        if own := [
            development.labels[m]
            for m, fold in development.final.items()
            if fold.decision.calibration == method
        ]:
            text += f"{in_words(own)}: risks were calibrated by {name} of inner out-of-fold predictions. "
    text = text or "Risks were not recalibrated. "
    if development.cohort.outcome.graded:
        text += "Each patient was given their likeliest grade. "
    elif isinstance(settings.threshold, float):
        text += f"A risk of {settings.threshold:g} or more was called positive. "
    else:
        aim = (
            "maximised Youden's index"
            if settings.threshold == "youden"
            else f"gave {settings.sensitivity:.0%} sensitivity"
        )
        text += f"The threshold {aim} in the inner out-of-fold predictions. "
    return text + "The final models were fitted to all records by the same procedure."

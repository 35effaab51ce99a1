"""A methods section ready for a manuscript, told by the steps and learners that ran."""

from collections import defaultdict
from collections.abc import Iterator

from cadrisk.analyses.common.section import Section
from cadrisk.engine.race import CLEARLY_BEHIND
from cadrisk.errors import counted
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.evaluation.study import Study
from cadrisk.outcomes.follow_up import FollowUp
from cadrisk.outcomes.periods import PERIODS_BEYOND, PERIODS_TO_HORIZON
from cadrisk.pipeline.recipes import Learner, Recipe
from cadrisk.pipeline.steps import Expand, Fill, Resample
from cadrisk.report.estimation import estimation
from cadrisk.scores.wording import told
from cadrisk.stats.metrics import find_metric
from cadrisk.words import in_words

_IN_TEXT = {"log_loss": "log loss", "accuracy": "accuracy"}
_CALIBRATIONS = {"platt": "Platt scaling", "isotonic": "isotonic regression"}


def methods(evaluation: Evaluation, versions: dict[str, str]) -> Section:
    config = evaluation.config
    design = [_patients(evaluation)]
    development = []
    if isinstance(evaluation, Study):
        study = evaluation.learned
        design += _validation(study)
        development = [[*_preparation(study)], [*_models(study), *_periods(study), *_decisions(study)]]
    elif evaluation.primary not in config.models:
        design.append(
            "The saved model, with its imputation, calibration and threshold, was applied unchanged."
        )
    software = (
        f"The analysis used cadrisk {versions['cadrisk']} with scikit-learn {versions['scikit-learn']} "
        f"and seed {config.seed}."
    )
    paragraphs = [design, *development, [*told(config)], [*estimation(evaluation), software]]
    text = [" ".join(sentences) for sentences in paragraphs if sentences]
    if config.dataset.credit:
        text.append(f"Data: {config.dataset.credit}.")
    return Section("Methods", text, [])


def _patients(evaluation: Evaluation) -> str:
    cohort = evaluation.cohort
    who = counted(cohort.patients, "patient")
    if cohort.patients < len(cohort):
        who = f"{len(cohort):,} records of {who}"
    predictors = len(cohort.columns)
    if isinstance(evaluation, Study):
        predictors = len(
            set().union(*(recipe.columns(predictors) for recipe in _recipes(evaluation.learned).values()))
        )
    return f"We analysed {who} ({cohort.title}), with {counted(predictors, 'predictor')}."


def _recipes(study: Study) -> dict[str, Recipe]:
    return {name: study.recipe(name) for name in study.labels if study.models[name].among is None}


def _validation(study: Study) -> Iterator[str]:
    settings = study.config.validation
    design = {
        "nested": f"stratified {settings.folds}-fold cross-validation",
        "holdout": f"a stratified split that held out {settings.test_size:.0%} of patients",
        "by_site": "leaving out one centre at a time",
        "temporal": f"training on records before {settings.cutoff} and testing on the later ones",
    }[settings.scheme]
    if (repeats := len(study.primary_repeats)) > 1:
        yield f"Performance was estimated by {design}, repeated {repeats} times."
    else:
        yield f"Performance was estimated by {design}."
    if study.cohort.patients < len(study.cohort):
        yield "All records of a patient were kept together."
    if study.cohort.site is not None:
        yield "The centre was not a predictor."
    yield (
        f"Every step below was learned within each training set, with {len(study.scheme.outer[0].inner)} "
        "inner folds."
    )


def _preparation(study: Study) -> Iterator[str]:
    """Each step once, with the models that had it unless all did."""
    recipes = _recipes(study)
    had_it: dict[str, list[str]] = defaultdict(list)
    for name, recipe in recipes.items():
        for sentence, part in _steps_of(recipe, study.labels[name]).items():
            had_it[sentence].append(part)
    everyone = [study.labels[name] for name in recipes]
    yield from (sentence for sentence, who in had_it.items() if who == everyone)
    clauses: dict[str, list[str]] = defaultdict(list)
    for sentence, who in had_it.items():
        if who != everyone:
            clauses[in_words(who)].append(sentence[0].lower() + sentence[1:-1])
    yield from (f"For {who}, {'; '.join(theirs)}." for who, theirs in clauses.items())
    steps = [step for recipe in recipes.values() for learner in recipe.learners() for step in learner.steps]
    if not any(isinstance(step, Resample) for step in steps):
        yield "No resampling was used."


def _steps_of(recipe: Recipe, label: str) -> dict[str, str]:
    """Each sentence about a model's steps, and whom it is about: the model, or some of its members."""
    first_level = list(recipe.first_level())
    members: dict[str, list[Learner]] = defaultdict(list)
    for learner in recipe.learners():
        for sentence in _told(learner, sees_predictors=learner in first_level):
            members[sentence].append(learner)
    return {
        sentence: label
        if learners == first_level
        else f"{in_words([one.label for one in learners])} in {label}"
        for sentence, learners in members.items()
    }


def _told(learner: Learner, *, sees_predictors: bool) -> list[str]:
    steps = [step for step in learner.steps if sees_predictors or isinstance(step, Resample)]
    sentences = [sentence for step in steps for sentence in step.told()]
    has_categories = any(isinstance(step, Fill) and step.categorical for step in steps)
    if has_categories and not any(isinstance(step, Expand) and step.categorical for step in steps):
        sentences.append("Categories were label encoded.")
    if learner.weighs_classes:
        sentences.append("The classes were weighted.")
    return sentences


def _described(recipe: Recipe, label: str) -> str:
    if isinstance(recipe, Learner):
        grid = "; ".join(f"{axis} = {', '.join(map(str, values))}" for axis, values in recipe.grid.items())
        parts = [label, recipe.family.words(recipe.params), f"({grid})" if grid else ""]
        return " ".join(filter(None, parts))
    first, *above = (
        in_words([_described(one, one.label) for one in level.values()]) for level in recipe.levels
    )
    if recipe.averages and len(above) == 1:
        return f"{label}, the mean log-odds of {first}"
    return f"{label}, a stack of {first}, followed by {', and then by '.join(above)}"


def _models(study: Study) -> Iterator[str]:
    recipes = _recipes(study)
    described = [
        _described(recipes[name], label) if name in recipes else label for name, label in study.labels.items()
    ]
    subject = "The models were" if len(described) > 1 else "The model was"
    yield f"{subject}: {'; '.join(described)}."
    counts = {name: study.predictors_of(name) for name in recipes}
    if len(set(counts.values())) > 1:
        fewer = [
            f"{study.labels[name]} used {count}"
            for name, count in counts.items()
            if count < max(counts.values())
        ]
        yield f"Of the predictors, {in_words(fewer)}."

    learners = [learner for recipe in recipes.values() for learner in recipe.learners()]
    if tuned := [learner for learner in learners if any(len(values) > 1 for values in learner.grid.values())]:
        yield from _tuning(study, with_scores=any(learner.scale == "score" for learner in tuned))


def _tuning(study: Study, *, with_scores: bool) -> Iterator[str]:
    search = study.config.search
    how = {
        "grid": "grid search",
        "race": "racing",
        "bayes": f"Bayesian search with {search.trials} trials between their extremes",
    }[search.method]
    metric = _IN_TEXT.get(search.metric) or find_metric(search.metric).label
    if with_scores and search.metric in ("log_loss", "brier"):
        metric += " (ROC-AUC for models that give a score)"
    yield f"The settings in parentheses were chosen by {how} on the inner {metric}."
    if search.method == "race":
        yield (
            f"Candidates met one inner fold at a time, and were dropped once they were {CLEARLY_BEHIND} "
            "paired standard errors behind the leader, or had deeper trees than it."
        )
        if search.metric in ("accuracy", "f1"):
            yield "That was judged on log loss, or on ROC-AUC for a model whose output is no risk."


def _periods(study: Study) -> Iterator[str]:
    if not isinstance(study.observed, FollowUp):
        return
    recipes = _recipes(study)
    classifiers = [
        study.labels[name]
        for name, recipe in recipes.items()
        if any(learner.family.only_for is None for learner in recipe.first_level())
    ]
    if classifiers:
        yield (
            f"For {in_words(classifiers)}, each training set's follow-up was cut into up to "
            f"{PERIODS_TO_HORIZON} periods of equal observed risk before the horizon and {PERIODS_BEYOND} "
            "after it. The hazard in each period was modelled, and the risk was computed from the hazards."
        )
    if study.cohort.outcome.competing:
        yield "The competing event had a hazard of its own, so that the risk is a cumulative incidence."


def _decisions(study: Study) -> Iterator[str]:
    calibrations = {study.labels[name]: fold.decision.calibration for name, fold in study.final.items()}
    for method, name in _CALIBRATIONS.items():
        if labels := [label for label, used in calibrations.items() if used == method]:
            yield f"{in_words(labels)}: risks were calibrated by {name} of inner out-of-fold predictions."
    if set(calibrations.values()) == {"none"}:
        yield "Risks were not recalibrated."

    settings = study.config.decision
    if not study.observed.has_threshold:
        yield "Each patient was given their likeliest grade."
    elif settings.threshold == "youden":
        yield "The threshold maximised Youden's index in the inner out-of-fold predictions."
    elif settings.threshold == "sensitivity":
        yield (
            f"The threshold gave {settings.sensitivity:.0%} sensitivity in the inner out-of-fold predictions."
        )
    else:
        yield f"A risk of {settings.threshold:g} or more was called positive."
    yield "The final models were fitted to all records by the same procedure."

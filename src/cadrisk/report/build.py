"""From an evaluation and its analyses to a `Report`."""

import logging
from collections.abc import Sequence
from datetime import date

from cadrisk.analyses.common.registry import Analysis
from cadrisk.analyses.common.section import Section
from cadrisk.engine.errands import Done, Parcel
from cadrisk.errors import listing
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.evaluation.study import Study
from cadrisk.findings import Finding
from cadrisk.report import sections as standing
from cadrisk.report.figures import Figures
from cadrisk.report.methods import methods
from cadrisk.report.outline import outline
from cadrisk.report.report import Report
from cadrisk.report.summary import summarise
from cadrisk.report.tripod import checklist
from cadrisk.store.folder import software
from cadrisk.store.models import SavedModel

log = logging.getLogger("cadrisk")


def build_report(
    title: str,
    evaluation: Evaluation,
    analyses: dict[str, Analysis],
    figures: Figures,
    *,
    means: Sequence[object] = (),
    saved: Sequence[SavedModel] = (),
    more_findings: Sequence[Finding] = (),
) -> Report:
    """Run the analyses, and put them among the sections that every report has.

    Args:
        title: The report's heading.
        evaluation: What it is about.
        analyses: By name, in their order.
        figures: Draws each section's figures. Its `errands` do the analyses too.
        means: What the analyses may ask for, besides the evaluation.
        saved: The models that the run stored.
        more_findings: Those that arose since the evaluation.
    """
    analysed = _analyse(analyses, evaluation, means, figures)
    failures = [
        f"The analysis '{name}' failed: {done.error}" for name, done in analysed.items() if done.error
    ]
    failures += figures.failures()
    findings = (
        *evaluation.findings,
        *more_findings,
        *(Finding("analysis_failed", "error", "", failure) for failure in failures),
        *_undrawable_labels(evaluation, figures.undrawable),
    )
    versions = software()

    sections: dict[str, Section | None] = {
        "flow": standing.flow(evaluation),
        "performance": standing.performance(evaluation),
        "published": standing.published(evaluation),
        "model": standing.usable_model(saved) if saved else None,
        **{name: done.value for name, done in analysed.items()},
        "methods": methods(evaluation, versions),
    }
    if isinstance(evaluation, Study):
        sections["choices"] = standing.choices(evaluation)
    sections["findings"] = standing.data_checks(findings)
    present = {key: section for key, section in sections.items() if section}
    present["tripod"] = checklist(evaluation, present)
    present, parts = outline(present)
    return Report(
        title=title,
        subtitle=f"{evaluation.cohort.title} · {today()}",
        summary=summarise(evaluation, present, findings),
        sections=present,
        parts=parts,
        footer=", ".join(f"{package} {version}" for package, version in versions.items()),
        findings=findings,
        seconds={name: done.seconds for name, done in analysed.items()},
    )


def today() -> str:
    return f"{date.today():%d %B %Y}"


def _undrawable_labels(evaluation: Evaluation, characters: set[str]) -> list[Finding]:
    if not characters:
        return []
    columns = evaluation.cohort.columns
    names = [
        column.name for column in columns if characters & set("".join([column.title, *column.level_names]))
    ]
    message = (
        f"No installed font can draw some labels{f' of {listing(names)}' if names else ''}, so the figures "
        "show boxes. Install a font for their script, such as Noto Sans, or give them other words with "
        "dataset.columns.NAME.label and .levels, or with dataset.label."
    )
    return [Finding("font_missing", "warning", ", ".join(names), message)]


def _analyse(
    analyses: dict[str, Analysis], evaluation: Evaluation, means: Sequence[object], figures: Figures
) -> dict[str, Done]:
    """Workers take the analyses that can travel, and then the figures. This process does the others."""
    all_means = [evaluation, *means]
    parcel = Parcel([evaluation])
    started = {}
    for name, analysis in analyses.items():
        here = not (analysis.needs_only_results and evaluation.can_travel)
        given = all_means if here else parcel
        key = analysis.key(all_means)
        started[name] = figures.errands.start(Analysis.__call__, analysis, given, key=key, here=here)

    finished = {}
    for name in sorted(analyses, key=lambda name: analyses[name].turn):
        log.debug("Analysing: %s", name)
        finished[name] = done = started[name]()
        if done.error:
            log.debug("The analysis %s failed\n%s", name, done.trace)
        if done.value:
            figures.start(done.value)
    return {name: finished[name] for name in analyses}

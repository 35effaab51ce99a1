"""From an evaluation and its analyses to a `Report`."""

import logging
import time
from collections.abc import Sequence
from datetime import date

from cadrisk.analyses.common.registry import Analysis
from cadrisk.analyses.common.section import Section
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
        figures: Starts drawing each section's figures as soon as the section is known.
        means: What the analyses may ask for, besides the evaluation.
        saved: The models that the run stored.
        more_findings: Those that arose since the evaluation.
    """
    analysed, failures, seconds = _analyse(analyses, [evaluation, *means], figures)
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
        **analysed,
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
        seconds=seconds,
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
    analyses: dict[str, Analysis], means: Sequence[object], figures: Figures
) -> tuple[dict[str, Section], list[str], dict[str, float]]:
    """The sections, what failed, and each analysis's seconds."""
    sections = {}
    failures = []
    seconds = {}
    for name, analysis in analyses.items():
        log.debug("Analysing: %s", name)
        start = time.perf_counter()
        try:
            section = analysis(means)
        except Exception as error:  # one analysis must not cost the run its other results
            log.debug("The analysis %s failed", name, exc_info=True)
            failures.append(f"The analysis '{name}' failed: {type(error).__name__}: {error}")
            section = None
        seconds[name] = time.perf_counter() - start
        if section:
            sections[name] = section
            figures.start(section)
    return sections, failures, seconds

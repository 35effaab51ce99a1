"""From an evaluation to its folder: the analyses in turn, the contract's tables, and the report."""

import logging
import time
from datetime import date

from cadrisk.analyses.common.registry import Analysis
from cadrisk.evaluation.evaluation import Development, Evaluation
from cadrisk.evaluation.records import predictions_table
from cadrisk.findings import Finding, findings_table
from cadrisk.report import sections
from cadrisk.report.methods import methods
from cadrisk.report.page import Page
from cadrisk.report.summary import summarise
from cadrisk.report.tripod import checklist
from cadrisk.store.folder import software
from cadrisk.store.tables import write_csv

log = logging.getLogger("cadrisk")


def write_results(
    evaluation: Evaluation,
    analyses: dict[str, Analysis],
    page: Page,
    title: str,
    keeping_rows: list[str] | None = None,
) -> dict[str, float]:
    """Returns each analysis's seconds. `keeping_rows` names the saved models that hold patients' rows."""
    write_csv(page.folder / "predictions.csv", predictions_table(evaluation))
    write_csv(page.folder / "metrics.csv", evaluation.metrics)
    page.add("flow", sections.flow(evaluation))
    seconds = {}
    for name in analyses.keys() & {"characteristics"}:  # who was studied comes before how the model did
        seconds[name] = _analyse(name, analyses[name], evaluation, page)
    page.add("performance", sections.performance(evaluation))
    if study := sections.published(evaluation):
        page.add("published", study)
    seconds |= {
        name: _analyse(name, analysis, evaluation, page)
        for name, analysis in analyses.items()
        if name not in seconds
    }
    if isinstance(evaluation, Development):
        page.add("choices", sections.choices(evaluation))
        if keeping_rows is not None:
            page.add("model", sections.usable_model(evaluation, keeping_rows))
    evaluation.findings += [
        Finding("analysis_failed", "error", "", failure) for failure in page.finish_figures()
    ]

    versions = software()
    page.add("findings", sections.data_checks(evaluation.findings))
    page.add("methods", methods(evaluation, versions))
    page.add("tripod", checklist(page.sections))
    write_csv(page.folder / "findings.csv", findings_table(evaluation.findings))
    footer = ", ".join(f"{package} {version}" for package, version in versions.items())
    subtitle = f"{evaluation.cohort.title} · {date.today():%d %B %Y}"
    page.write(title, subtitle, summarise(evaluation, page.sections), footer)
    return seconds


def _analyse(name: str, analysis: Analysis, evaluation: Evaluation, page: Page) -> float:
    log.debug("Analysing: %s", name)
    start = time.perf_counter()
    try:
        section = analysis(evaluation)
    except Exception as error:  # one analysis must not cost the run its other results
        log.debug("The analysis %s failed", name, exc_info=True)
        message = f"The analysis '{name}' failed: {type(error).__name__}: {error}"
        evaluation.findings.append(Finding("analysis_failed", "error", "", message))
    else:
        if section:
            page.add(name, section)
    return round(time.perf_counter() - start, 3)

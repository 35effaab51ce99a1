"""Every published study, by its stated protocol and nested, in one table."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

import cadrisk
from cadrisk.analyses.common.section import Exhibit, Section, interval
from cadrisk.commands.run import run_job
from cadrisk.config.catalogue import Catalogue
from cadrisk.config.compose import compose
from cadrisk.config.schema import Published
from cadrisk.engine.fits import digest
from cadrisk.engine.pool import Pool
from cadrisk.engine.queue import Progress
from cadrisk.errors import UserError
from cadrisk.evaluation.evaluation import Interval
from cadrisk.report.build import today
from cadrisk.report.html import write_report
from cadrisk.report.report import Report
from cadrisk.report.sections import position
from cadrisk.store.folder import claim, new_folder, write_manifest
from cadrisk.store.runs import Run

log = logging.getLogger("cadrisk")


def reproduce(experiments: Sequence[str], folder: Path | None, pool: Pool, progress: Progress | None) -> Run:
    """Run the named `experiments`, or all of them, each into a folder of its own under `folder`."""
    papers = {}
    for name in experiments or Catalogue().files("experiment"):
        if paper := compose([f"experiment={name}"]).config.published:
            papers[name] = paper
    folder = folder or new_folder("reproduce")
    rows = []
    failures: list[str] = []

    def run(name: str, *overrides: str) -> Run:
        log.info("Running %s", " ".join(overrides))
        finished = run_job(replace(compose(overrides), folder=folder / name), overrides, pool, progress)
        failures.extend(f"{name}: {failure}" for failure in finished.failures)
        return finished

    identity = digest(list(papers))
    with claim(folder, identity) as draft:
        for name, paper in sorted(papers.items(), key=lambda pair: pair[1].study):
            try:
                stated = nested = run(name, f"experiment={name}")
                if paper.protocol:
                    stated = run(f"{name}_as_stated", f"experiment={name}", *paper.protocol, "analyses=[]")
            except UserError as error:
                failures.append(f"{name}: {error}")
                continue
            if not paper.audit:
                rows += _rows(name, paper, stated, nested)
        if not rows:
            raise UserError(
                failures[0] if failures else "These experiments have no published figure to reproduce."
            )
        table = pd.DataFrame(rows).drop_duplicates(["study", "model", "metric"])
        write_report(draft, _report(table, failures), drawings={})
        write_manifest(draft, "comparison", identity, failures=failures)
    return Run.open(folder)


def _rows(experiment: str, paper: Published, stated: Run, nested: Run) -> list[dict[str, Any]]:
    stated_metrics = stated.metrics.set_index(["model", "metric"])
    nested_metrics = nested.metrics.set_index(["model", "metric"])
    finished = stated.manifest["labels"].keys() & nested.manifest["labels"].keys()
    rows = []
    for model, figures in paper.figures.items():
        for metric, figure in figures.items() if model in finished else ():
            by_protocol = tuple(stated_metrics.loc[model, metric])
            honest = tuple(nested_metrics.loc[model, metric])
            rows.append(
                {
                    "study": paper.study,
                    "experiment": experiment,
                    "model": nested.manifest["labels"][model],
                    "metric": metric,
                    "published": f"{figure[0]:g}" if figure else "not reported",
                    "stated_protocol": by_protocol[0],
                    **interval("nested", honest),
                    "verdict": _verdict(figure, by_protocol, honest),
                }
            )
    return rows


def _verdict(figure: tuple[float, ...], by_protocol: Interval, nested: Interval) -> str:
    verdict = position(figure, nested)
    if verdict.startswith(("above", "below")) and position(figure, by_protocol).startswith("within"):
        return f"{verdict}; one split could give it"
    return verdict


def _report(table: pd.DataFrame, failures: list[str]) -> Report:
    text = [
        "The verdict says where the published figure lies. Each experiment has its own report in a folder "
        "beside this page."
    ]
    caption = "Published, ours by the stated protocol, and ours nested with its 95% interval."
    section = Section("The studies", text, [Exhibit("reproduction", caption, table)])
    verdicts = [f"{times} {verdict}." for verdict, times in table["verdict"].value_counts().items()]
    summary = {"The published figures": verdicts, "What failed": failures}
    return Report(
        "The five studies, reproduced",
        today(),
        summary,
        {"studies": section},
        f"cadrisk {cadrisk.__version__}",
    )

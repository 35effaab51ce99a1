"""Every published study, by its stated protocol and nested, in one table."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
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
from cadrisk.report.page import Page
from cadrisk.report.sections import position
from cadrisk.store.folder import claim, new_folder, write_manifest
from cadrisk.store.runs import Run

log = logging.getLogger("cadrisk")


def reproduce(experiments: Sequence[str], folder: Path | None, pool: Pool, progress: Progress | None) -> Run:
    names = experiments or list(Catalogue().files("experiment"))
    studies = {name: study for name in names if (study := compose([f"experiment={name}"]).config.published)}
    folder, rows, failures = folder or new_folder("reproduce"), [], list[str]()

    def run(name: str, *overrides: str) -> Run:
        log.info("Running %s", " ".join(overrides))
        finished = run_job(replace(compose(overrides), folder=folder / name), overrides, pool, progress)
        failures.extend(f"{name}: {failure}" for failure in finished.failures)
        return finished

    with claim(folder, identity := digest(list(studies))) as draft:
        for name, study in sorted(studies.items(), key=lambda pair: pair[1].study):
            try:
                stated = nested = run(name, f"experiment={name}")
                if study.protocol:
                    stated = run(f"{name}_as_stated", f"experiment={name}", *study.protocol, "analyses=[]")
            except UserError as error:
                failures.append(f"{name}: {error}")
            else:
                rows += [] if study.audit else _rows(name, study, stated, nested)
        if not rows:
            raise UserError(
                failures[0] if failures else "These experiments have no published figure to reproduce."
            )
        _report(pd.DataFrame(rows).drop_duplicates(["study", "model", "metric"]), draft, failures)
        write_manifest(draft, "comparison", identity, failures=failures)
    return Run.open(folder)


def _rows(name: str, study: Published, stated: Run, nested: Run) -> list[dict[str, Any]]:
    rows, tables = [], [run.metrics.set_index(["model", "metric"]) for run in (stated, nested)]
    for model in (
        model for model in study.figures if all(model in run.manifest["labels"] for run in (stated, nested))
    ):
        for metric, figure in study.figures[model].items():
            by_protocol, honest = (tuple(table.loc[model, metric]) for table in tables)
            verdict = position(figure, honest)
            if verdict.startswith(("above", "below")) and position(figure, by_protocol).startswith("within"):
                verdict += "; one split could give it"
            rows.append(
                {
                    "study": study.study,
                    "experiment": name,
                    "model": nested.manifest["labels"][model],
                    "metric": metric,
                }
                | {
                    "published": f"{figure[0]:g}" if figure else "not reported",
                    "stated_protocol": by_protocol[0],
                }
                | interval("nested", honest)
                | {"verdict": verdict}
            )
    return rows


def _report(table: pd.DataFrame, folder: Path, failures: list[str]) -> None:
    page, counts = Page(folder), table["verdict"].value_counts()
    text = [
        "The verdict says where the published figure lies. Each experiment "
        "has its own report in a folder beside this page."
    ]
    caption = "Published, ours by the stated protocol, and ours nested with its 95% interval."
    page.add("studies", Section("The studies", text, [Exhibit("reproduction", caption, table)]))
    summary = {
        "The published figures": [f"{n} {verdict}." for verdict, n in counts.items()],
        "What failed": failures,
    }
    page.write(
        "The five studies, reproduced", f"{date.today():%d %B %Y}", summary, f"cadrisk {cadrisk.__version__}"
    )

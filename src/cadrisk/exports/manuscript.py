"""A run's report as the draft of a paper: the main text, a supplement, and the TRIPOD+AI checklist."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cadrisk.analyses.common.section import Exhibit
from cadrisk.exports.word_document import Document
from cadrisk.report.report import Report
from cadrisk.report.stored import read_report
from cadrisk.store.runs import Run

# The sections whose text says how something is measured, and whose first exhibit a paper always shows.
_PERFORMANCE = ("severity", "discrimination", "calibration", "over_time", "decision_curve")
_COMPARISONS = ("comparison", "added_value")
_THE_MODEL = ("equation", "points")
_CHECKLIST = "tripod"
_SENTENCES_IN_THE_ABSTRACT = 3
_SENTENCE_END = re.compile(r"(?<=[a-z\d]\.) (?=[A-Z])")

_INTRODUCTION = "the clinical question, existing models, whom the model is for, and the objectives"
_METHODS = {
    "Data and participants": "the source of the data, its dates, the setting, eligibility and treatments",
    "Outcome and predictors": "how and when each was defined and assessed, by whom, and any blinding",
}
_DECLARATIONS = {
    "Ethics": "the approval, and consent or its waiver",
    "Funding and competing interests": "their sources, and the funders' role",
    "Protocol, registration, data and code": "where each can be found",
    "Patient and public involvement": "what there was, or that there was none",
}


def write(run: Run, path: Path) -> None:
    """Write the manuscript straight into `path`."""
    stored = read_report(run)
    draft = _Draft(stored.report, Document(stored.report.title, stored.figures))
    draft.front_matter()
    draft.methods()
    draft.results()
    draft.discussion()
    draft.supplement()
    draft.checklist()
    draft.document.save(path)


class _Draft:
    """Keeps track of what the main text has used, so that the supplement gets all the rest."""

    def __init__(self, report: Report, document: Document) -> None:
        self.report = report
        self.document = document
        self._told: set[str] = set()  # the sections whose text is placed
        self._shown: set[str] = set()  # the exhibits that are
        self._places: dict[str, list[str]] = defaultdict(list)  # by a section's title
        self._who, self._performance, *self._comparisons, self._concerns = report.summary.values()

    def front_matter(self) -> None:
        document = self.document
        document.placeholder(
            "a title that names the population and the outcome; the authors and affiliations"
        )
        document.prose(self.report.subtitle)
        document.heading("Abstract")
        document.placeholder("the clinical question, and the objective", lead="Background")
        patients, design, *_ = _SENTENCE_END.split(self.report.sections["methods"].text[0])
        document.placeholder("the setting and the dates", lead="Setting")
        document.prose(f"{patients} {design}", lead="Methods")
        results = [self._who[1], *self._performance[:_SENTENCES_IN_THE_ABSTRACT]]
        document.prose(" ".join(results), lead="Results")
        document.placeholder("what the results mean for practice and research", lead="Conclusions")
        document.heading("Introduction")
        document.placeholder(_INTRODUCTION)

    def methods(self) -> None:
        self.document.heading("Methods")
        for heading, request in _METHODS.items():
            self.document.heading(heading, 2)
            self.document.placeholder(request)
        self._tell("Sample size", ["sample_size"])
        self._tell("Statistical analysis", ["methods"])
        self._tell("Measures of performance", [*_PERFORMANCE, *_COMPARISONS])

    def results(self) -> None:
        self.document.heading("Results")
        about_patients = [
            replace(exhibit, caption=f"{self.report.sections[key].title}. {exhibit.caption}")
            for key in ("flow", "characteristics")
            for exhibit in self._exhibits(key)
        ]
        self._result("Participants", self._who, about_patients)
        figures = [exhibit for key in _PERFORMANCE for exhibit in self._exhibits(key)[:1]]
        self._result("Performance", self._performance, self._exhibits("performance") + figures)
        comparisons = [sentence for sentences in self._comparisons for sentence in sentences]
        tables = [exhibit for key in _COMPARISONS for exhibit in self._exhibits(key) if exhibit.name == key]
        self._result("Against alternatives", comparisons, tables)
        for key, section in self.report.sections.items():
            if key in _THE_MODEL:
                self._told.add(key)
                unfolded = [exhibit for exhibit in section.exhibits if not exhibit.folded]
                self._result(section.title, section.text[:1], unfolded, more=section.text[1:])

    def discussion(self) -> None:
        document = self.document
        document.heading("Discussion")
        document.placeholder("the main findings beside earlier studies, and what they mean for fairness")
        document.heading("Limitations", 2)
        document.placeholder("discuss these points, which the analysis raised, and any others")
        for concern in self._concerns:
            document.bullet(concern)
        document.heading("Use in practice", 2)
        document.placeholder("who would use the model, with what expertise, and the next steps of research")
        document.heading("Declarations")
        for lead, request in _DECLARATIONS.items():
            document.placeholder(request, lead=lead)
        document.heading("References")
        document.placeholder("the references")

    def supplement(self) -> None:
        document = self.document
        document.heading("Supplement", new_page=True)
        document.start_series("S")
        number = 0
        for key, section in self.report.sections.items():
            text = [] if key in self._told else section.text
            exhibits = [exhibit for exhibit in section.exhibits if exhibit.name not in self._shown]
            if key == _CHECKLIST or not (text or exhibits):
                continue
            number += 1
            document.heading(f"S{number}. {section.title}", 2)
            self._places[section.title].append(f"Supplement S{number}")
            for paragraph in text:
                document.prose(paragraph)
            for exhibit in exhibits:
                document.exhibit(exhibit)
        document.heading(f"S{number + 1}. Software", 2)
        document.prose(f"{self.report.footer}.")

    def checklist(self) -> None:
        """The report names its own sections. Here each gives way to its places in the manuscript."""

        def in_manuscript(where: str) -> str:
            places = [place for title in where.split("; ") for place in self._places.get(title, [title])]
            return "; ".join(dict.fromkeys(places))

        self.document.heading("TRIPOD+AI checklist", new_page=True)
        for exhibit in self._exhibits(_CHECKLIST):
            table = exhibit.table.assign(where=exhibit.table["where"].map(in_manuscript))
            self.document.exhibit(replace(exhibit, table=table))

    def _exhibits(self, key: str) -> list[Exhibit]:
        section = self.report.sections.get(key)
        return list(section.exhibits) if section else []

    def _tell(self, heading: str, keys: Sequence[str]) -> None:
        sections = {key: self.report.sections[key] for key in keys if key in self.report.sections}
        if paragraphs := [paragraph for section in sections.values() for paragraph in section.text]:
            self.document.heading(heading, 2)
            for paragraph in dict.fromkeys(paragraphs):
                self.document.prose(paragraph)
        self._told |= sections.keys()
        for section in sections.values():
            self._places[section.title].append(f"Methods ({heading})")

    def _result(
        self, heading: str, sentences: Sequence[str], exhibits: Sequence[Exhibit], more: Sequence[str] = ()
    ) -> None:
        """The first paragraph refers to the exhibits, which follow `more` paragraphs."""
        if not sentences:
            return
        self.document.heading(heading, 2)
        self.document.prose(" ".join(sentences), see=exhibits)
        for paragraph in more:
            self.document.prose(paragraph)
        titles = {
            one.name: section.title for section in self.report.sections.values() for one in section.exhibits
        }
        for exhibit in exhibits:
            self.document.exhibit(exhibit)
            self._shown.add(exhibit.name)
            self._places[titles[exhibit.name]].append(self.document.label(exhibit))

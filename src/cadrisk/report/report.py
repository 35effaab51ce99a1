"""What a report says, in no format."""

from dataclasses import dataclass, field

from cadrisk.analyses.common.section import Section
from cadrisk.findings import Finding


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    summary: dict[str, list[str]]  # the opening's headings, each with its sentences
    sections: dict[str, Section]
    footer: str
    parts: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the sections' keys under each heading
    findings: tuple[Finding, ...] = ()
    seconds: dict[str, float] = field(default_factory=dict)  # that each analysis took

    @property
    def failures(self) -> list[str]:
        return [finding.message for finding in self.findings if finding.severity == "error"]

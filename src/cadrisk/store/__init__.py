"""What a run keeps on disk, and reading it back. docs/outputs.md describes the formats."""

FORMAT = 2

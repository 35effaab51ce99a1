"""A `Report` is built from an evaluation and its analyses. The writers only lay it out."""

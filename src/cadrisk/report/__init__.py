"""Laying out sections as files and as one offline page, and the sentences computed from a run."""

"""From a file as it was saved to a checked `Cohort`: read, interpret, check."""

"""From a table to a checked `Cohort`: its outcome, its patients, and what gives the outcome away."""

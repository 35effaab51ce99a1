"""The kinds of outcome. Each gives the strata, the rows that a learner trains on, and the metrics."""

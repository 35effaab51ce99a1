# Train before a date, and test from that date on.
scheme: temporal
date: null  # the column
cutoff: null  # as 2020-01-31

# Your own table. `path` and `target` are enough for an ordinary one; `cadrisk init` drafts the rest.
path: null
target: null
positive: null  # the outcome's value, or values, that mean disease
patient_id: null
site: null
drop: []
confirm: []  # columns to keep although a check objects

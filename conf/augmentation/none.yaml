# No resampling.
label: none

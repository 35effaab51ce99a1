# One stratified split, or `repeats` of them.
scheme: holdout
test_size: 0.2

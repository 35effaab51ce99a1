# Stratified folds, with every choice made again inside each training set.
scheme: nested

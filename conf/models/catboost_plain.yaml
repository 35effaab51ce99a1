# CatBoost with the library's own settings for each tree, and no tuning.
label: CatBoost
estimator: catboost.CatBoostClassifier
params: {iterations: 500, learning_rate: 0.05, thread_count: 1, logging_level: Silent, allow_writing_files: false}

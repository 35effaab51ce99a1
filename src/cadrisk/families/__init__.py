"""One record for each family of estimators. Nothing outside this package knows an estimator by its class."""

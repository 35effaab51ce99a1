# A table of the predictors by outcome.
{}

# Paired differences between the first model and each other one.
simple: logistic  # the alternative that the summary speaks of

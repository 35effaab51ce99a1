# The first model developed again on the patients without missing values.
{}

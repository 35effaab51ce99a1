# For graded outcomes: the confusion matrix, and calibration for each grade or worse.
{}

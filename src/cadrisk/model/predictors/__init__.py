"""What a learner learned, as arrays. Each predictor takes the rows that the steps prepared."""

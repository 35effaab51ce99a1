# The whole equation of each regression model, with a worked example and a nomogram.
{}

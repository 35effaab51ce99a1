# What re-estimating the intercept and slope would do. `cadrisk validate` always shows it.
{}

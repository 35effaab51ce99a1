"""Running every model through a validation scheme, to out-of-fold predictions and their metrics."""

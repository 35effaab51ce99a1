"""What each column is: its role, and for a predictor its kind, levels, unit and missing values."""

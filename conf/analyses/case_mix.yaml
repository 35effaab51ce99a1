# In a validation: its patients beside the training cohort's, with standardised differences.
{}

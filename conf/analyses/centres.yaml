# Performance within each centre, and what the centre and the missing values predict alone.
{}

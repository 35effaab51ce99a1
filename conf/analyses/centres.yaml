# Performance within each centre, and what the centre and the missing values predict alone.
leave_out: true  # with three or more centres, also develop the model without each

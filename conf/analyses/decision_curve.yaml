# Net benefit beside treating all and treating none.
up_to: 0.8  # the highest threshold

# Performance by sex, age band or any column.
by: []  # empty: the columns for sex and age
cuts: {age: [50, 65]}  # other numeric columns are cut into thirds

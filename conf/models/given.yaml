# Anyone's risks, taken as they are: a column or a formula.
label: Given score
risk: ""  # as in percent/100

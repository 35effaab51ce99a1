# Published score (Winther 2020): age, sex, symptoms and five risk factors.
label: RF-CL
score: rf_cl

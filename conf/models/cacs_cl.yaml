# Published score (Winther 2020): RF-CL with the coronary calcium score.
label: CACS-CL
score: cacs_cl

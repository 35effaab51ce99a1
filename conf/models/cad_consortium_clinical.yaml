# Published score (2012): age, sex, chest pain and four risk factors.
label: CAD Consortium, clinical
score: cad_consortium_clinical

# Published score (2012): age, sex and chest pain.
label: CAD Consortium, basic
score: cad_consortium_basic

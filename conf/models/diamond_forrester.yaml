# Published score (Genders 2011): age, sex and chest pain, as dataset.pretest maps them.
label: Updated Diamond-Forrester
score: diamond_forrester

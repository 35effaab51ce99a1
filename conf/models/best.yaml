# Whichever of the other models has the best inner score, chosen again in every training set.
label: Best model, chosen in each fold
among: []  # empty: all the others

# SMOTE as it is usually run. It blends category codes like any other number.
label: SMOTE
sampler: imblearn.over_sampling.SMOTE
k_neighbors: 5

# SMOTE that gives every new row real levels.
label: SMOTE-NC
sampler: cadrisk.pipeline.samplers.MixedSMOTE
k_neighbors: 5

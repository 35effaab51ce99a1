# Each row averaged with a near neighbour of its class, plus noise, `factor` times over.
label: neighbours with noise
sampler: cadrisk.pipeline.samplers.NeighbourNoise
factor: 1
k_neighbors: 5
noise: 0.05  # in standard deviations

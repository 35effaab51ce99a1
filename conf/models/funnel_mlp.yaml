# A funnel-shaped PyTorch network. Needs the torch extra.
label: Funnel network
estimator: cadrisk.pipeline.funnel.FunnelMLP
params: {layers: [64, 32, 16], dropout: 0.3}

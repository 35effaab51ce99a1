# Moving averages of rows within a class. Factor k adds windows of 2 to k + 1 rows.
label: moving averages
sampler: cadrisk.pipeline.samplers.MovingAverage
factor: 1

# A stack's simplest blender: the mean of the log-odds below it.
label: Average
estimator: cadrisk.pipeline.learners.Average
preprocessing: {scale: none}

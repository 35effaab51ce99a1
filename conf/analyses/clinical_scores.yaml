# Published pre-test scores as baselines, where dataset.pretest maps their inputs.
{}

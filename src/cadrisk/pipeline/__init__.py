"""How a model is learned: steps, samplers and learners, and the recipe that a config makes of them."""

# Training and prediction time of each final model.
{}

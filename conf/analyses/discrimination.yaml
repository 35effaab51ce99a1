# ROC and precision-recall curves, and the confusion matrix.
{}

# The card of each points score, and its table from total to risk.
{}

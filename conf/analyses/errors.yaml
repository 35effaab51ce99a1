# How the patients that the first model gets wrong differ from those it gets right.
{}

# For one high-risk patient, NSGA-II's front of lower predicted risk against smaller change.
generations: 20
population: 40

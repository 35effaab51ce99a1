# The spread of a single train-test split over many seeds.
splits: 200
test_size: 0.2

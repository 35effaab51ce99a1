# Every point of the grid.
method: grid

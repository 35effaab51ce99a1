# The grid, one inner fold at a time, without the candidates that fall behind.
method: race

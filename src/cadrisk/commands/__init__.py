"""One module for each command. The Python API is these same functions."""

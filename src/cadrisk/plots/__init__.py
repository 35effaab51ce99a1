"""Plots. Each is a function of a figure and the table of its numbers."""

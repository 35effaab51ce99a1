"""From a file as it was saved to a `Table` of cells, and from a cell to a number, a date or a level."""

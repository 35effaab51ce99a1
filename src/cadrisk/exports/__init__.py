"""A finished run in forms that others can use: a calculator, a spreadsheet and a manuscript."""

"""A worker imports this while it waits for its first fit, to be ready for the analyses and figures."""

from importlib import import_module

from cadrisk.report.fonts import quick_fonts

quick_fonts()
for module in ("cadrisk.report.build", "matplotlib.figure", "matplotlib.backends.backend_pdf"):
    import_module(module)

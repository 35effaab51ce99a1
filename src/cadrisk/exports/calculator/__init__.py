"""One offline page that scores a patient. Its JavaScript mirrors `cadrisk.model`, tag for tag."""

from cadrisk.exports.calculator.page import write

__all__ = ["write"]

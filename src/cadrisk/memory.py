"""How a process of our own manages its memory. A program that imports cadrisk keeps its own ways."""

import gc

# Python's default of a few hundred has it search the libraries' objects for garbage again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_LARGEST_REUSED_BYTES = 24_000_000  # enough for the pixels of a figure


def tune_memory() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # glibc hands large freed blocks back to the system, and asking for them again is a third of a
    # bootstrap's time. Once it has seen a block freed, it reuses those up to that size.
    bytes(_LARGEST_REUSED_BYTES)

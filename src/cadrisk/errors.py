"""Mistakes that the user can put right, and the words to report them."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """Bad input. The message names the place and the remedy; the command line exits with status 2."""


def listing(names: Iterable[object], most: int = 12) -> str:
    quoted = [f"'{str(name)[:60]}'" for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """The nearest known name as a question, or else the choices."""
    by_case = {option.casefold(): option for option in known}
    if near := get_close_matches(name.casefold(), by_case, n=1):
        return f"Did you mean '{by_case[near[0]]}'?"
    return f"Choose from {listing(by_case.values(), 40)}." if by_case else "There are none to choose from."

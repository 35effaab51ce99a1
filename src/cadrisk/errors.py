"""Mistakes that the user can put right, and the words to report them."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

_LONGEST_NAME = 60  # a whole paragraph in a header must not bury the message
_MOST_CHOICES = 40  # room for all the models or analyses


class UserError(ValueError):
    """Bad input. The message names the place and the remedy; the command line exits with status 2."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """The first `most` of `names` in quotes, and how many more there are."""
    quoted = [f"'{str(name)[:_LONGEST_NAME]}'" for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def counted(number: int, noun: str) -> str:
    """As in `1 row` and `1,200 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """The nearest known name as a question, or else the choices."""
    by_case = {option.casefold(): option for option in known}
    if near := get_close_matches(name.casefold(), by_case, n=1):
        return f"Did you mean '{by_case[near[0]]}'?"
    if not by_case:
        return "There are none to choose from."
    return f"Choose from {listing(by_case.values(), most=_MOST_CHOICES)}."


def refuse_unknown(names: Iterable[str], known: Collection[str], place: str) -> None:
    """Raise for the first of `names` that is not `known`. The message starts with `place`."""
    if unknown := [name for name in names if name not in known]:
        raise UserError(f"{place}: there is no '{unknown[0]}'. {suggestion(unknown[0], known)}")

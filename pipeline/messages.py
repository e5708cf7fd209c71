"""The lists that messages to the user end in."""

import difflib
from collections.abc import Iterable, Sequence


def some(names: Sequence[str], most: int = 5, separator: str = ", ") -> str:
    """List the first few of many things in a message, and count the rest."""
    rest = [f"and {len(names) - most} more"] if len(names) > most else []
    return separator.join([*names[:most], *rest])


def not_among(word: object, allowed: Iterable[str]) -> str:
    """The end of a message about a wrong name: the likely one, and all that are allowed."""
    names = list(allowed)
    close = difflib.get_close_matches(str(word).lower(), names, n=1)
    return f"{f'Did you mean {close[0]}? ' if close else ''}Allowed: {', '.join(names) or 'none'}"

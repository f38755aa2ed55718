"""The exception that is shown to users without a traceback, and helpers for its messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """An error that the user can fix. The message names the file, the cause and the next step."""


def suggest_name(name: str, valid_names: Iterable[str]) -> str:
    """A hint to append to an error about the unknown `name`."""
    choices = list(valid_names)
    if matches := get_close_matches(name.lower(), choices, n=1):
        return f"Did you mean {matches[0]!r}?"
    return f"Choose from: {', '.join(choices)}." if choices else "There are none to choose from."


def get_first_line(error: Exception) -> str:
    """Some libraries' error messages continue for many lines."""
    return str(error).strip().partition("\n")[0]

"""Reading untrusted text, and formatting text for messages."""

from bioasq.core.errors import InputError
from bioasq.core.files import Source, read_bytes


def read_text(source: Source) -> str:
    try:
        return read_bytes(source).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{source}: is not text in UTF-8 ({error}). Save it as UTF-8.") from None


def escape_control_characters(value: object) -> str:
    """`str(value)`, escaped so that it cannot move the cursor or break a table row."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(value))


def format_count(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"

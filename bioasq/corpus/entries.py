"""The items that source files are parsed into."""

from msgspec import Struct


class SourceRecord(Struct, frozen=True, array_like=True, gc=False):
    """A document, with the fields that determine its visibility and its newest text.

    Dates are integers of the form YYYYMMDD, or 0 if the source has none.
    """

    id: str
    title: str
    abstract: str
    entry_date: int = 0
    version: int = 1
    revision_date: int = 0
    is_cord19: bool = False


class Deletion(Struct, frozen=True, array_like=True, gc=False):
    id: str
    version: int = 1


class DroppedRecord(Struct, frozen=True, array_like=True, gc=False):
    """A record that is counted, but not stored."""

    reason: str


class Cord19Row(Struct, frozen=True, array_like=True, gc=False):
    """`drop_reason` is why the row is unusable by itself. Other rows may have the same `id`."""

    id: str
    title: str
    abstract: str
    has_identifier: bool
    drop_reason: str


class EndOfRelease(Struct, frozen=True):
    """The marker after the last row of a CORD-19 file."""


class EndOfSource(Struct, frozen=True):
    """The marker after the last entry of a file or archive that was read without errors."""


# Not a `type` alias, since it is passed to `isinstance`.
Entry = SourceRecord | Deletion | DroppedRecord
type ParsedItem = Entry | Cord19Row | EndOfRelease | EndOfSource


class SourceParseError(Exception):
    """`line_number` is relative to the start of the parsed chunk."""

    def __init__(self, cause: str, line_number: int) -> None:
        super().__init__(cause, line_number)
        self.cause = cause
        self.line_number = line_number

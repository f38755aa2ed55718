"""The official files in a workspace's data directory, identified by their release names."""

import re
from functools import cached_property
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bioasq.core.errors import InputError
from bioasq.core.files import Source, list_members, walk_files
from bioasq.core.log import logger
from bioasq.core.questions import read_questions
from bioasq.core.records import GoldQuestion, Phase

DataFileKind = Literal["testset", "golden", "training", "feedback"]

_NAME_PATTERNS: list[tuple[DataFileKind, str]] = [
    ("testset", r"task(?P<edition>\d+)b_?phase(?P<phase>a_?plus|a\+|a|b)_?testset_?(?P<batch>\d+)"),
    ("golden", r"(?<!\d)(?P<edition>\d+)b(?P<batch>\d+)_?golden"),
    ("training", r"training(?:dataset)?_?(?P<edition>\d+)b"),
    ("feedback", r"feedback(?:.*round)?_?(?P<round>\d\d?)(?!\d)"),
    ("golden", r"golden_?round_?(?P<round>\d+)"),
    ("testset", r"(?:^|synergy.*)testset_?(?P<round>\d+)"),
]
_SUFFIXES = ("", ".json", ".txt", ".gz", ".xz", ".bz2", ".zst")
_PHASES: dict[str, Phase] = {"a": "A", "a+": "A+", "aplus": "A+", "a_plus": "A+", "b": "B"}


class DataFile(Struct, frozen=True):
    """A Task B file has an edition; a Synergy file has a round."""

    source: Source
    kind: DataFileKind
    edition: int | None = None
    batch: int | None = None
    phase: Phase | None = None
    round: int | None = None

    def read_questions(self) -> list[GoldQuestion]:
        return self.assign_origin(read_questions(self.source))

    def assign_origin(self, questions: list[GoldQuestion]) -> list[GoldQuestion]:
        return [replace(question, edition=self.edition, round=self.round) for question in questions]


def identify_file(source: Source) -> DataFile | None:
    """Parse the file name of `source`. Returns None for a name that BioASQ does not use."""
    name = re.sub(r"[-\s]+", "_", source.name.lower())
    if Path(name).suffix not in _SUFFIXES:
        return None
    for kind, pattern in _NAME_PATTERNS:
        if match := re.search(pattern, name):
            groups = match.groupdict()
            phase = _PHASES.get(groups.pop("phase", ""))
            numbers = {field: int(number) for field, number in groups.items()}
            return DataFile(source, kind, phase=phase, **numbers)
    return None


class Catalog:
    """Finds files by kind, edition, batch, phase and round."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    @cached_property
    def files(self) -> list[DataFile]:
        identified: list[DataFile | None] = []
        for path in walk_files(self.directory) if self.directory.is_dir() else ():
            try:
                identified += map(identify_file, list_members(path))
            except InputError as error:
                # A truncated archive must not stop a run that does not need it.
                logger.warning(f"Skipping {error}")
        return [file for file in identified if file]

    def select(self, **criteria: object) -> list[DataFile]:
        """The files with these field values, such as `select(kind="golden", edition=12)`."""
        return [
            file
            for file in self.files
            if all(getattr(file, field) == value for field, value in criteria.items())
        ]

    def find_unique(self, **criteria: object) -> DataFile | None:
        """The file that matches `criteria`, or None. Multiple matches must have equal questions."""
        if not (matches := self.select(**criteria)):
            return None
        first, *others = matches
        for other in others:
            if other.read_questions() != first.read_questions():
                raise InputError(
                    f"{first.source} and {other.source} have the same release name but differ. "
                    "Remove the outdated one."
                )
        return first

    def list_editions(self) -> list[int]:
        """The Task B editions that have a batch to run or score."""
        return sorted({file.edition for file in self.files if file.edition and file.batch})

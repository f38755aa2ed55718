"""Expanding the paths given to `bioasq index` into source files."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bioasq.core.errors import InputError
from bioasq.core.files import READ_ERRORS, Source, list_members, walk_files

# Files that NLM and others distribute with their data. Any other file must be readable.
_AUXILIARY_NAMES = re.compile(
    r"^(readme|licen[cs]e|changelog|md5sums?|thumbs\.db|desktop\.ini)|\.(md5|sha\d+|html?|md|pdf)$",
    re.IGNORECASE,
)
# The rest of a CORD-19 release, including directories of several hundred thousand files.
_CORD19_EXTRAS = re.compile(
    r"cord_?19_(specter_)?embeddings|document_parses|target_tables|metadata\.readme|json_schema\."
)


def find_sources(paths: Sequence[Path]) -> tuple[list[Source], list[Source]]:
    """The files to index and those to skip. A directory's are sorted, so updates are in order."""
    files: list[Source] = []
    skipped_files: list[Source] = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or directory.")
        for file in walk_files(path, _may_contain_records) if path.is_dir() else [path]:
            for member in list_members(file):
                name = Path(member.name if isinstance(member, Path) else member.at)
                (skipped_files if member != path and is_auxiliary(name) else files).append(member)
    if not files:
        names = ", ".join(map(str, paths))
        raise InputError(
            f"{names}: nothing to index. Expected PubMed XML, JSON Lines or CORD-19's metadata.csv."
        )
    return files, skipped_files


def is_auxiliary(path: Path) -> bool:
    """Whether a relative `path` identifies a file without records."""
    return bool(_AUXILIARY_NAMES.search(path.name)) or any(map(_CORD19_EXTRAS.match, path.parts))


def _may_contain_records(directory: Path) -> bool:
    return not _CORD19_EXTRAS.match(directory.name)


def resolve_location(source: Source) -> str:
    """The absolute path, which does not depend on the working directory."""
    if isinstance(source, Path):
        return str(source.resolve())
    return str(Path(str(source.root.filename)).resolve() / source.at)


def get_size(source: Source) -> int:
    if isinstance(source, Path):
        return source.stat().st_size
    return source.root.getinfo(source.at).file_size


def get_stat_signature(source: Source) -> str:
    """A string that changes when the file does, computed without reading the file."""
    status = (source if isinstance(source, Path) else Path(str(source.root.filename))).stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def compute_checksum(source: Source) -> str:
    if isinstance(source, Path) and not source.is_file():
        raise InputError(f"{source}: is not a regular file. Save its content to a file.")
    try:
        stream: Any
        with source.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except READ_ERRORS as error:
        raise InputError(f"{source}: cannot be read ({error}).") from None

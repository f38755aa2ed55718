"""The manifest of a corpus. Replacing it is the only step of indexing that readers observe.

    corpus.json             this manifest
    texts.bin               all texts; append-only
    texts.dictionary        the zstd dictionary of all but the first blocks of texts.bin
    generation-N/records.sqlite, generation-N/lucene/
    vectors/                the optional dense index

`bioasq index` builds generation N + 1 beside N, and then replaces the manifest.
"""

import re
from pathlib import Path

import msgspec
from msgspec import Struct

from bioasq.core.errors import InputError
from bioasq.core.files import write_atomically
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.corpus.nlm_files import format_missing_ranges

FORMAT_VERSION = 1
MANIFEST_FILE = "corpus.json"
TEXTS_FILE = "texts.bin"
DICTIONARY_FILE = "texts.dictionary"
RECORDS_FILE = "records.sqlite"
INDEX_DIRECTORY = "lucene"
VECTORS_DIRECTORY = "vectors"
NAME_PATTERN = re.compile(r"\w[\w.-]{0,99}")


class IndexedFile(Struct, frozen=True):
    location: str
    snapshot: str | None
    stamp: str
    checksum: str


class Manifest(Struct, frozen=True):
    """`snapshots` maps labels to document counts, in the order of their bits in a record's mask."""

    format: int = FORMAT_VERSION
    generation: int = 0
    version: str = ""
    documents: int = 0
    text_bytes: int = 0
    snapshots: dict[str, int] = {}
    in_no_snapshot: int = 0
    entered_by_month: dict[int, int] = {}
    files: tuple[IndexedFile, ...] = ()

    def format_missing_files(self) -> str:
        """A warning if NLM's file numbers have gaps; otherwise an empty string."""
        ranges = format_missing_ranges(Path(file.location).name for file in self.files)
        return ranges and (
            f"The corpus lacks {ranges}, according to its file numbers. Fetch and index them."
        )


class _ManifestHeader(Struct):
    format: int


def get_corpus_directory(workspace: WorkspaceDirectory, name: str) -> Path:
    if not NAME_PATTERN.fullmatch(name):
        raise InputError(f"{name!r} cannot name a corpus. Use letters, digits, '-', '_' and '.'.")
    return workspace.corpora / name


def get_generation_directory(corpus_directory: Path, generation: int) -> Path:
    return corpus_directory / f"generation-{generation}"


def create_corruption_error(corpus_directory: Path, cause: object) -> InputError:
    return InputError(
        f"{corpus_directory}: this corpus cannot be read ({cause}). Delete the directory, and "
        "rebuild it with `bioasq index`."
    )


def read_manifest(corpus_directory: Path) -> Manifest | None:
    """None until the first `bioasq index` has finished."""
    try:
        content = (corpus_directory / MANIFEST_FILE).read_bytes()
        format_version = msgspec.json.decode(content, type=_ManifestHeader).format
        if format_version != FORMAT_VERSION:
            cause = f"it has format {format_version}; expected {FORMAT_VERSION}"
            raise create_corruption_error(corpus_directory, cause)
        return msgspec.json.decode(content, type=Manifest)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise create_corruption_error(corpus_directory, error) from None


def write_manifest(corpus_directory: Path, manifest: Manifest) -> None:
    content = msgspec.json.format(msgspec.json.encode(manifest))
    write_atomically(corpus_directory / MANIFEST_FILE, content)

"""Splitting a source file of any size into chunks that can be parsed independently."""

import codecs
import io
import tarfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from xopen import xopen

from bioasq.core.errors import InputError
from bioasq.core.files import Source, get_natural_sort_key, is_hidden, open_decompressed
from bioasq.corpus import pubmed
from bioasq.corpus.cord19 import Cord19Header
from bioasq.corpus.entries import EndOfRelease, EndOfSource, ParsedItem, SourceParseError
from bioasq.corpus.jsonl import parse_jsonl
from bioasq.corpus.sources import get_size, is_auxiliary
from bioasq.corpus.trimming import trim_xml

# Small enough to stay in the CPU cache while a chunk is split off, trimmed and parsed.
CHUNK_BYTES = 2**18
MAX_RECORD_BYTES = 16 * 2**20

_FORMATS_HINT = (
    "`bioasq index` reads PubMed XML, JSON Lines (one object per line) and CORD-19's metadata.csv, "
    "in UTF-8, plain or compressed."
)
_TAR_MAGIC_RANGE = slice(257, 263)

type ChunkParser = Callable[[bytes], Sequence[ParsedItem]]


class SourceChunk(Struct, frozen=True):
    """Complete records. `line_offset` converts a line number in `content` to one in the file."""

    source_name: str
    parser: ChunkParser
    content: bytes
    line_offset: int
    is_trimmable: bool = False

    def trim(self) -> SourceChunk:
        return replace(self, content=trim_xml(self.content)) if self.is_trimmable else self

    def try_parse(self) -> Sequence[ParsedItem] | None:
        try:
            return self.parser(self.content)
        except SourceParseError:
            return None

    def parse(self) -> Sequence[ParsedItem]:
        try:
            return self.parser(self.content)
        except SourceParseError as error:
            raise _create_input_error(self.source_name, error, self.line_offset) from None


def split_source(source: Source) -> Iterator[tuple[SourceChunk, int]]:
    """Yield each chunk with the number of raw (compressed) bytes read so far."""
    with open_decompressed(source) as (stream, _):
        is_tar = stream.read(_TAR_MAGIC_RANGE.stop)[_TAR_MAGIC_RANGE] in (b"ustar\0", b"ustar ")
    name = str(source)
    with open_decompressed(source) as (stream, raw_file):
        is_compressed = stream is not raw_file
        chunks = _split_tar(stream, name) if is_tar else _split_stream(stream, name, is_compressed)
        for chunk in chunks:
            yield chunk, raw_file.tell()
    yield SourceChunk(name, partial(_emit_marker, EndOfSource()), b"", 0), get_size(source)


def _split_tar(stream: IO[bytes], source_name: str) -> Iterator[SourceChunk]:
    """Read in a single pass, since seeking in a compressed CORD-19 release is too slow."""
    previous_key: list[list[str]] = []
    with tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as archive:
        for member in archive:
            path = Path(member.name)
            if not member.isfile() or is_hidden(path) or is_auxiliary(path):
                continue
            if (sort_key := [get_natural_sort_key(part) for part in path.parts]) < previous_key:
                raise InputError(
                    f"{source_name}: holds {path} out of order, and later files replace earlier "
                    "ones. Extract the archive, and index the directory."
                )
            previous_key = sort_key
            member_file: Any = archive.extractfile(member)
            raw_file: Any = _UnseekableReader(member_file)
            with xopen(raw_file, "rb", threads=0) as member_stream:
                is_compressed = member_stream is not raw_file
                yield from _split_stream(member_stream, f"{source_name}/{path}", is_compressed)
    # The decompressor verifies the checksum only at the end of the stream.
    while stream.read(CHUNK_BYTES):
        pass
    if not previous_key:
        raise InputError(f"{source_name}: holds nothing to index. {_FORMATS_HINT}")


class _UnseekableReader(io.BufferedReader):
    """xopen calls `seekable`, which raises for a member of a streamed tar archive."""

    def seekable(self) -> bool:
        return False


def _split_stream(stream: IO[bytes], name: str, is_compressed: bool) -> Iterator[SourceChunk]:
    first_bytes = stream.read(CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
    buffer = first_bytes.lstrip()
    line_offset = first_bytes.count(b"\n", 0, len(first_bytes) - len(buffer))
    prefix = suffix = b""
    csv_header = None
    parser: ChunkParser
    find_boundary: Callable[[bytes], int]
    if buffer.startswith(b"{"):
        parser, find_boundary = parse_jsonl, partial(_find_last_terminator, (b"\n",))
    elif buffer.startswith(b"<") and (root := pubmed.ROOT_TAG.search(buffer)):
        parser = pubmed.parse_xml
        find_boundary = partial(_find_last_terminator, pubmed.RECORD_END_TAGS[root[1]])
        # Each chunk gets the file's prolog, and with it the declared encoding.
        prefix, suffix, buffer = buffer[: root.end()], b"</%b>" % root[1], buffer[root.end() :]
    elif csv_header := _detect_csv_header(first_bytes, name):
        parser, find_boundary = csv_header.parse_rows, csv_header.find_last_row_end
        line_offset = first_bytes.count(b"\n", 0, csv_header.end_offset)
        buffer = first_bytes[csv_header.end_offset :]
    else:
        raise InputError(f"{name}: {_describe_unsupported_content(buffer)}. {_FORMATS_HINT}")
    # Trimming skips parts of the XML, which only a compressed file's checksum then verifies.
    is_trimmable = is_compressed and bool(prefix)
    while block := stream.read(CHUNK_BYTES):
        if boundary := find_boundary(buffer):
            content = b"".join((prefix, memoryview(buffer)[:boundary], suffix))
            yield SourceChunk(name, parser, content, line_offset, is_trimmable)
            # Several times as fast as `bytes.count`.
            byte_values = np.frombuffer(buffer, np.uint8, boundary)
            line_offset += int(np.count_nonzero(byte_values == ord("\n")))
        elif len(buffer) > MAX_RECORD_BYTES:
            raise InputError(
                f"{name}: the record at line {line_offset + 1} is over {MAX_RECORD_BYTES >> 20} "
                f"MB, the limit. {_FORMATS_HINT}"
            )
        buffer = buffer[boundary:] + block
    # The last chunk gets no suffix, so that a truncated file fails to parse.
    yield SourceChunk(name, parser, prefix + buffer, line_offset, is_trimmable)
    if csv_header:
        yield SourceChunk(name, partial(_emit_marker, EndOfRelease()), b"", line_offset)


def _describe_unsupported_content(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return "is encoded in UTF-16 or UTF-32. Save it as UTF-8"
    if content.startswith(b"["):
        return "is a JSON array. Convert it with `jq -c '.[]'`"
    return f"has an unsupported format, starting {content[:20]!r}" if content else "is empty"


def _find_last_terminator(terminators: Sequence[bytes], content: bytes) -> int:
    """The offset after the last occurrence of the first of `terminators` that occurs; else 0."""
    for terminator in terminators:
        if (offset := content.rfind(terminator)) >= 0:
            return offset + len(terminator)
    return 0


def _detect_csv_header(first_bytes: bytes, source_name: str) -> Cord19Header | None:
    try:
        return Cord19Header.detect(first_bytes)
    except SourceParseError as error:
        raise _create_input_error(source_name, error, 0) from None


def _emit_marker(marker: ParsedItem, _content: bytes) -> Sequence[ParsedItem]:
    return [marker]


def _create_input_error(source_name: str, error: SourceParseError, line_offset: int) -> InputError:
    return InputError(
        f"{source_name}: line {line_offset + error.line_number} {error.cause}. "
        f"Repair the file or download it again. {_FORMATS_HINT}"
    )

"""Documents in an append-only file of compressed blocks.

A block is a length, then a checksummed zstd frame of up to `DOCUMENTS_PER_BLOCK` documents. A
document's *location* is its block's offset times that number, plus its index in the block. A
dictionary is trained on the first blocks, and compresses all later ones.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from compression import zstd
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from bioasq.core.files import write_atomically
from bioasq.core.records import Document
from bioasq.corpus import table
from bioasq.corpus.cleaning import Cord19Document
from bioasq.corpus.entries import SourceRecord
from bioasq.corpus.manifest import DICTIONARY_FILE, TEXTS_FILE, create_corruption_error

# Larger blocks compress slightly better, and make every lookup slower.
DOCUMENTS_PER_BLOCK = 32

_BATCH_SIZE = 2000
_LENGTH_BYTES = 4
_DICTIONARY_TRAINING_BYTES = 2 * 2**20
_DICTIONARY_BYTES = 2**18
_SAMPLE_BYTES = 2**14
# On abstracts, nearly the compression ratio of level 3, in two thirds of its time.
_COMPRESSION_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.strategy: zstd.Strategy.fast,
    zstd.CompressionParameter.window_log: 19,
    zstd.CompressionParameter.hash_log: 16,
    zstd.CompressionParameter.min_match: 7,
    zstd.CompressionParameter.checksum_flag: 1,
}


class _StoredDocument(msgspec.Struct, array_like=True, gc=False):
    id: str
    title: str
    abstract: str
    is_cord19: bool = False

    def to_document(self) -> Document:
        return (Cord19Document if self.is_cord19 else Document)(self.id, self.title, self.abstract)


_BLOCK_DECODER = msgspec.msgpack.Decoder(list[_StoredDocument])


class DocumentBatch(NamedTuple):
    """The documents of consecutive blocks by location, and the offset after the last block."""

    documents: dict[int, Document]
    end: int


class TextReader:
    def __init__(self, corpus_directory: Path) -> None:
        self._directory = corpus_directory
        self._path = corpus_directory / TEXTS_FILE

    @cached_property
    def dictionary(self) -> zstd.ZstdDict | None:
        try:
            return zstd.ZstdDict((self._directory / DICTIONARY_FILE).read_bytes())
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise create_corruption_error(self._directory, f"{DICTIONARY_FILE}: {error}") from None

    def read_documents(self, locations: Iterable[int]) -> dict[int, Document]:
        """The documents by location, in storage order."""
        documents: dict[int, Document] = {}
        with self._path.open("rb") as stream:
            current_offset, block = -1, []
            for location in sorted(locations):
                offset, index = divmod(location, DOCUMENTS_PER_BLOCK)
                if offset != current_offset:
                    current_offset, block = stream.seek(offset), self._read_block(stream)
                if index >= len(block):
                    raise create_corruption_error(self._directory, f"no text at {location=}")
                documents[location] = block[index].to_document()
        return documents

    def iter_batches(
        self, database: sqlite3.Connection, start_offset: int, end_offset: int
    ) -> Iterator[DocumentBatch]:
        """Yield the texts between two offsets, omitting those that were replaced or deleted."""
        with self._path.open("rb") as stream:
            stream.seek(start_offset)
            while stream.tell() < end_offset:
                documents: dict[int, Document] = {}
                while (offset := stream.tell()) < end_offset and len(documents) < _BATCH_SIZE:
                    block = map(_StoredDocument.to_document, self._read_block(stream))
                    documents.update(enumerate(block, offset * DOCUMENTS_PER_BLOCK))
                yield DocumentBatch(filter_current(database, documents), offset)

    def split_range(self, start_offset: int, end_offset: int, part_count: int) -> list[int]:
        """The block offsets that split a range into about equal parts, including both ends."""
        boundaries, offset, byte_count = [start_offset], start_offset, end_offset - start_offset
        with self._path.open("rb", buffering=0) as stream:
            while offset < end_offset:
                stream.seek(offset)
                offset += _LENGTH_BYTES + int.from_bytes(stream.read(_LENGTH_BYTES))
                if (offset - start_offset) * part_count >= len(boundaries) * byte_count:
                    boundaries.append(offset)
        return boundaries

    def create_dictionary(self) -> zstd.ZstdDict:
        content = bytearray()
        with self._path.open("rb") as stream:
            while stream.tell() < _DICTIONARY_TRAINING_BYTES and len(content) < 2**23:
                content += msgspec.msgpack.encode(self._read_block(stream))
        # Fixed-size samples, since a few huge blocks would be too few. Using all of them, rather
        # than every third, would save 1% of the file and take four times as long.
        offsets = range(0, min(len(content), 2**23), 3 * _SAMPLE_BYTES)
        samples = [bytes(content[offset : offset + _SAMPLE_BYTES]) for offset in offsets]
        dictionary = zstd.train_dict(samples, _DICTIONARY_BYTES)
        write_atomically(self._directory / DICTIONARY_FILE, dictionary.dict_content)
        return dictionary

    def _read_block(self, stream: BinaryIO) -> list[_StoredDocument]:
        frame = stream.read(int.from_bytes(stream.read(_LENGTH_BYTES)))
        try:
            return _BLOCK_DECODER.decode(zstd.decompress(frame, self.dictionary))
        except (zstd.ZstdError, msgspec.DecodeError) as error:
            raise create_corruption_error(self._directory, error) from None


class TextWriter:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._dictionary: zstd.ZstdDict | None = None
        self._compressor = zstd.ZstdCompressor(options=_COMPRESSION_OPTIONS)
        self._block: list[tuple[str | bool, ...]] = []
        self.byte_count = stream.seek(0, os.SEEK_END)

    def append_record(self, record: SourceRecord) -> int:
        """Return the document's location."""
        location = self.byte_count * DOCUMENTS_PER_BLOCK + len(self._block)
        fields = (record.id, record.title, record.abstract)
        self._block.append((*fields, True) if record.is_cord19 else fields)
        if len(self._block) == DOCUMENTS_PER_BLOCK:
            self._write_block()
        return location

    def sync(self) -> None:
        if self._block:
            self._write_block()
        self._stream.flush()
        os.fsync(self._stream.fileno())

    def _write_block(self) -> None:
        if self._dictionary is None and self.byte_count >= _DICTIONARY_TRAINING_BYTES:
            self._stream.flush()
            reader = TextReader(Path(self._stream.name).parent)
            self._dictionary = dictionary = reader.dictionary or reader.create_dictionary()
            self._compressor = zstd.ZstdCompressor(None, _COMPRESSION_OPTIONS, dictionary)
        content = msgspec.msgpack.encode(self._block)
        frame = self._compressor.compress(content, zstd.ZstdCompressor.FLUSH_FRAME)
        self.byte_count += self._stream.write(len(frame).to_bytes(_LENGTH_BYTES) + frame)
        self._block.clear()


def filter_current(
    database: sqlite3.Connection, documents: dict[int, Document]
) -> dict[int, Document]:
    """Keep the `documents` whose location is still that of their id's newest text."""
    locations = table.read_locations(database, [document.id for document in documents.values()])
    return {location: document for location, document in documents.items() if location in locations}

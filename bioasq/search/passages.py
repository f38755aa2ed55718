"""A second index of a corpus, whose entries are passages of merged sentences."""

import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from bioasq.core import lucene
from bioasq.core.errors import InputError
from bioasq.core.locks import acquire_lock
from bioasq.core.records import Document
from bioasq.core.text.sentences import split_passage_texts
from bioasq.core.workers import count_cores
from bioasq.corpus.corpus import Corpus
from bioasq.stages.context import Context, memoize

PassageUnit = Literal["words", "characters"]


class PassageIndex(Struct, frozen=True):
    """A passage's id is `<document id>#<position>`."""

    size: int
    unit: PassageUnit

    def get_directory(self, corpus: Corpus) -> Path:
        """Inside the corpus's generation, so it is deleted when the documents change."""
        return corpus.generation_directory / f"passages-{self.size}-{self.unit}"

    def split_documents(self, documents: Iterable[Document]) -> list[Document]:
        return [
            # The subclass of `Document` determines how the text is cleaned for indexing.
            type(document)(f"{document.id}#{position}", "", text)
            for document in documents
            for position, text in enumerate(split_passage_texts(document, self.size, self.unit))
        ]

    def open(self, corpus: Corpus) -> lucene.LuceneIndex:
        self.build(corpus)
        return corpus.open_index(self.get_directory(corpus))

    def build(self, corpus: Corpus) -> None:
        directory = self.get_directory(corpus)
        if directory.exists():
            return
        temporary_directory = directory.with_suffix(".part")
        with acquire_lock(directory.with_suffix(".lock"), "another passage indexer"):
            if not directory.exists():
                shutil.rmtree(temporary_directory, ignore_errors=True)
                try:
                    self._write_index(temporary_directory, corpus.iter_batches("Indexing passages"))
                    temporary_directory.rename(directory)
                except InputError, OSError:
                    corpus.check_unchanged()
                    raise

    @memoize
    def estimate_build_seconds(self, context: Context) -> float:
        """Extrapolates from the time to index one batch."""
        batch = next(context.corpus.iter_batches("Sampling"))
        # The first iteration starts and warms up the JVM, so only the second is timed.
        for _ in range(2):
            with tempfile.TemporaryDirectory() as temporary_directory:
                start_time = time.perf_counter()
                self._write_index(Path(temporary_directory), iter([batch]))
        return (time.perf_counter() - start_time) * len(context.corpus) / max(1, len(batch))

    def _write_index(self, directory: Path, batches: Iterator[list[Document]]) -> None:
        directory.mkdir(exist_ok=True)
        try:
            lucene.create_index(directory, map(self.split_documents, batches), count_cores())
        except lucene.LuceneError as error:
            raise InputError(
                f"{directory}: could not be written ({error}). Is the disk full?"
            ) from None


def get_document_id(passage_id: str) -> str:
    return passage_id.rpartition("#")[0]

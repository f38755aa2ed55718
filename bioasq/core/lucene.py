"""The adapter for Lucene, through Anserini. No other module handles Java objects.

A JNI call costs more than most of the work that it requests, so documents, queries, terms and hits
are passed in bulk. The index holds only ids and term frequencies. pyjnius shares state between
calls of one method, so this module is not thread-safe.
"""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from bioasq.core.class_archive import get_archive_options
from bioasq.core.errors import InputError
from bioasq.core.java import JAVA_VERSION, find_java_home
from bioasq.core.records import Document

_ID_FIELD = "id"
_CONTENTS_FIELD = "contents"

_JVM_OPTIONS = (
    "-Xmx1500m",
    "-Xms128m",
    "-XX:+UseSerialGC",
    # The JVM's warnings would go to stdout.
    "-Xlog:disable",
    # Leaves SIGINT to Python.
    "-Xrs",
    # The JVM's guard pages would cut the main thread's stack to 1 MB. Python's recursion check
    # assumes the full size, so deeply nested input would segfault instead of raising.
    "-XX:+UnlockExperimentalVMOptions",
    "-XX:+DisablePrimordialThreadGuardPages",
    "-Dlog4j2.loggerContextFactory=org.apache.logging.log4j.simple.SimpleLoggerContextFactory",
    "-Dlog4j2.simplelogLevel=OFF",
    "-Dorg.apache.logging.log4j.simplelog.level=OFF",
    "--enable-native-access=ALL-UNNAMED",
)
# Anserini's indexer buffers up to 2 GB until it is closed, so it is closed after this much JSON.
_BYTES_PER_INDEXER = 256 * 2**20
# Each thread keeps a separate vocabulary on the heap.
_MAX_THREADS = 16
_MAX_PAGE_SIZE = 50_000
_CORRUPTION_EXCEPTIONS = re.compile("Corrupt|NotFound|NoSuchFile|EOF|IndexFormat")
_QUERY_SYNTAX = re.compile(r"\W")


class LuceneError(InputError):
    """Lucene could not read or write an index."""


class CorruptIndexError(LuceneError):
    """Unlike a full disk, this error recurs on a retry."""


class LuceneIndex:
    """A committed index, searched with weighted terms."""

    def __init__(self, index_directory: Path) -> None:
        with _translate_java_errors():
            directory = _open_directory(index_directory)
            self._reader = _load_lucene_class("index.DirectoryReader").open(directory)
        self._index_directory = index_directory
        searcher_class = _load_lucene_class("search.IndexSearcher")
        searcher_class.setMaxClauseCount(2**31 - 1)
        self._searcher = searcher_class(_cast(self._reader, "org.apache.lucene.index.IndexReader"))
        # Builds a query from `term^weight term^weight ...` in one call, without analyzing terms.
        self._parser = _load_lucene_class("queryparser.classic.QueryParser")(
            _CONTENTS_FIELD, _load_lucene_class("analysis.core.KeywordAnalyzer")()
        )
        self._parser.setSplitOnWhitespace(True)
        self._document_frequencies: dict[str, int] = {}
        self._bm25_parameters: tuple[float, float] | None = None
        self._document_count: int = self._reader.numDocs()

    def __len__(self) -> int:
        return self._document_count

    def get_totals(self) -> tuple[int, int]:
        """The number of documents with at least one term, and the sum of their lengths."""
        reader = self._reader
        return reader.getDocCount(_CONTENTS_FIELD), reader.getSumTotalTermFreq(_CONTENTS_FIELD)

    def get_document_frequency(self, term: str) -> int:
        if term not in self._document_frequencies:
            java_term = _load_lucene_class("index.Term")(_CONTENTS_FIELD, term)
            self._document_frequencies[term] = self._reader.docFreq(java_term)
        return self._document_frequencies[term]

    def iter_hits(
        self, query: Mapping[str, float], k1: float, b: float, first_page_size: int
    ) -> Iterator[dict[str, float]]:
        """Yield all matches with their BM25 scores, highest first, in pages of increasing size."""
        clauses = [
            f"{_escape_term(term)}^{weight:.12f}"
            for term, weight in sorted(query.items())
            if weight > 0
        ]
        if not clauses:
            return
        java_query = self._parser.parse(" ".join(clauses))
        hint = f". {self._index_directory} may be corrupt: delete its corpus; run `bioasq index`."
        page_size, last_hit = min(first_page_size, _MAX_PAGE_SIZE), None
        while True:
            if self._bm25_parameters != (k1, b):
                similarity = _load_lucene_class("search.similarities.BM25Similarity")(k1, b)
                self._searcher.setSimilarity(similarity)
                self._bm25_parameters = (k1, b)
            with _translate_java_errors(hint):
                top_docs = (
                    self._searcher.search(java_query, page_size)
                    if last_hit is None
                    else self._searcher.searchAfter(last_hit, java_query, page_size)
                )
                page_class = _load_class("io.anserini.search.ScoredDocs")
                page = page_class.fromTopDocs(top_docs, self._searcher)
            doc_ids, scores = page.docids, page.scores
            if doc_ids:
                yield dict(zip(doc_ids, scores, strict=True))
            if len(doc_ids) < page_size:
                return
            last_hit = _load_lucene_class("search.ScoreDoc")(page.lucene_docids[-1], scores[-1])
            page_size = min(page_size * 3, _MAX_PAGE_SIZE)


def count_terms(text: str) -> Counter[str]:
    """Count the terms of `text` as it is indexed: lowercased, without stop words, stemmed."""
    # A lone surrogate, which JSON can represent, cannot be passed to Java.
    text = text.encode(errors="replace").decode()
    terms = _load_class("io.anserini.analysis.AnalyzerUtils").analyze(text).toString()
    # Terms contain no spaces, so Java's string form of the list is unambiguous.
    return Counter(filter(None, terms[1:-1].split(", ")))


def count_documents(index_directory: Path) -> int:
    """The number of committed documents; 0 if `index_directory` holds no index."""
    with _translate_java_errors():
        reader_class = _load_lucene_class("index.DirectoryReader")
        if not reader_class.indexExists(directory := _open_directory(index_directory)):
            return 0
        with closing(reader_class.open(directory)) as reader:
            return int(reader.numDocs())


def needs_migration(index_directory: Path) -> bool:
    """Whether an older Lucene major version created the index. False if there is no index.

    Lucene can search such an index, but `addIndexes` requires equal major versions.
    """
    if not index_directory.is_dir():
        return False
    with _translate_java_errors():
        directory = _open_directory(index_directory)
        if not _load_lucene_class("index.DirectoryReader").indexExists(directory):
            return False
        commit = _load_lucene_class("index.SegmentInfos").readLatestCommit(directory)
        current_major = _load_lucene_class("util.Version").LATEST.major
        return bool(commit.getIndexCreatedVersionMajor() < current_major)


def create_index(
    index_directory: Path, batches: Iterable[list[Document]], thread_count: int
) -> None:
    expected_count, encode = 0, msgspec.json.Encoder().encode
    arguments = [
        *("-input", "", "-index", str(index_directory), "-collection", "JsonCollection"),
        *("-threads", str(min(thread_count, _MAX_THREADS)), "-append"),
    ]
    with _translate_java_errors():
        for first_batch in (remaining_batches := iter(batches)):
            buffered_bytes = 0
            with closing(_load_class("io.anserini.index.SimpleIndexer")(arguments)) as indexer:
                for batch in chain([first_batch], remaining_batches):
                    lines = [
                        encode({_ID_FIELD: document.id, _CONTENTS_FIELD: document.text}).decode()
                        for document in batch
                    ]
                    if lines and indexer.addRawDocuments(lines) != len(lines):
                        raise LuceneError("Anserini could not add every document")
                    expected_count += len(lines)
                    buffered_bytes += sum(map(len, lines))
                    if buffered_bytes >= _BYTES_PER_INDEXER:
                        break
    # Anserini's indexer logs a failure, such as a full disk, and continues.
    if (document_count := count_documents(index_directory)) != expected_count:
        raise LuceneError(f"the index holds {document_count:,} of {expected_count:,} documents")


def update_index(
    index_directory: Path, deleted_ids: Iterable[str], added_indexes: Sequence[Path]
) -> None:
    """Delete `deleted_ids` from an index, which may be empty, then merge in `added_indexes`."""
    policy = _load_lucene_class("index.TieredMergePolicy")()
    policy.setForceMergeDeletesPctAllowed(0.0)
    # Shards are large already, so merging them more eagerly would cost more than it saves.
    policy.setSegmentsPerTier(20.0)
    config = _load_lucene_class("index.IndexWriterConfig")()
    config.setMergePolicy(policy)
    with _translate_java_errors():
        writer_class = _load_lucene_class("index.IndexWriter")
        with closing(writer_class(_open_directory(index_directory), config)) as writer:
            # pyjnius cannot resolve the overloads of `deleteDocuments`; this is equivalent.
            no_documents = _cast(_load_class("java.util.ArrayList")(), "java.lang.Iterable")
            term_class = _load_lucene_class("index.Term")
            for doc_id in deleted_ids:
                writer.updateDocuments(term_class(_ID_FIELD, doc_id), no_documents)
            # Until a merge removes them, deleted documents count in BM25's statistics.
            writer.forceMergeDeletes()
            if added_indexes:
                writer.addIndexes(*map(_open_directory, added_indexes))


def _escape_term(term: str) -> str:
    return term if term.isalnum() else _QUERY_SYNTAX.sub(r"\\\g<0>", term)


def _open_directory(path: Path) -> Any:
    java_path = _load_class("java.io.File")(str(path)).toPath()
    directory = _load_lucene_class("store.FSDirectory").open(java_path)
    return _cast(directory, "org.apache.lucene.store.Directory")


def _cast(instance: Any, class_name: str) -> Any:
    """pyjnius resolves an overload only if an argument has exactly the declared class."""
    from jnius import cast

    return cast(_load_class(class_name), instance)


def _load_lucene_class(name: str) -> Any:
    return _load_class(f"org.apache.lucene.{name}")


@cache
def _load_class(name: str) -> Any:
    return _start_jvm()(name, include_protected=False, include_private=False)


@cache
def _start_jvm() -> Any:
    """Return pyjnius's `autoclass`. After this call the process must not fork."""
    import jnius_config

    if not jnius_config.vm_running:
        java_home, user_options = find_java_home(), jnius_config.get_options()
        os.environ["JAVA_HOME"] = str(java_home)
        archive_options = get_archive_options(java_home, user_options, __name__)
        # The user's pyjnius options come last, so they take precedence.
        jnius_config.set_options(*_JVM_OPTIONS, *archive_options, *user_options)
    try:
        with _suppress_stderr():
            from pyserini.pyclass import autoclass
    except Exception as error:  # pyjnius's errors have no narrower base class.
        raise InputError(
            f"The Java in {os.environ.get('JAVA_HOME')} could not be started ({error}). Set "
            f"JAVA_HOME to another Java {JAVA_VERSION} or newer."
        ) from None
    autoclass("java.util.logging.LogManager").getLogManager().reset()
    return autoclass


@contextmanager
def _suppress_stderr() -> Iterator[None]:
    """The JVM warns about its incubator modules on startup, and no option disables that."""
    sys.stderr.flush()
    saved_descriptor = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as null_device:
            os.dup2(null_device.fileno(), 2)
        yield
    finally:
        os.dup2(saved_descriptor, 2)
        os.close(saved_descriptor)


@contextmanager
def _translate_java_errors(hint: str = "") -> Iterator[None]:
    _start_jvm()
    from jnius import JavaException

    try:
        yield
    except JavaException as error:
        is_corrupt = _CORRUPTION_EXCEPTIONS.search(error.classname or "")
        error_class = CorruptIndexError if is_corrupt else LuceneError
        raise error_class(f"{error.innermessage or error.classname or error}{hint}") from None


def _record_class_archive(record_option: str) -> None:
    """Load the classes that indexing and searching use. The JVM archives them when it exits."""
    import jnius_config

    jnius_config.add_options(record_option)
    with TemporaryDirectory() as directory:
        documents = [Document(doc_id, "Fever", "and gout") for doc_id in "12"]
        create_index(Path(directory), [documents], thread_count=1)
        list(LuceneIndex(Path(directory)).iter_hits(count_terms("fever gout"), 0.9, 0.4, 1))
    _load_class("java.lang.System").exit(0)


if __name__ == "__main__":
    _record_class_archive(sys.argv[1])

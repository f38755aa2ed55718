"""Indexing, searching and reading a corpus. Imports are deferred, so that `show` starts fast."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta

from bioasq.api.outputs import UsageError
from bioasq.core.errors import InputError
from bioasq.core.log import logger
from bioasq.core.questions import parse_document_id
from bioasq.core.records import Document, Question
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.stages.context import Context

MAX_HITS = 100_000
MAX_EDITION = 99


class SearchHit(NamedTuple):
    document: Document
    score: float


def index_sources(
    workspace: WorkspaceDirectory,
    sources: Sequence[Path],
    corpus: str | None = None,
    snapshot: str | None = None,
    dense: bool = False,
) -> Iterator[str]:
    """Yield the lines of the summary, which come before the dense index is built."""
    from bioasq.corpus import report
    from bioasq.corpus.build import add_to_corpus

    name = corpus or workspace.config.corpus
    if not sources and (snapshot or not dense):
        raise UsageError("Name a SOURCE, or give --dense alone.")
    if sources:
        result = add_to_corpus(workspace, name, sources, snapshot)
        yield from report.format_summary(name, result)
        for warning in report.list_warnings(result.manifest, result.label):
            logger.warning(warning)
    if dense:
        from bioasq.pipeline.training import build_dense_index

        build_dense_index(Context(workspace, name))


def search_corpus(
    workspace: WorkspaceDirectory,
    text: str,
    hits: Annotated[int, Meta(ge=1, le=MAX_HITS)] = 10,
    edition: Annotated[int, Meta(ge=1, le=MAX_EDITION)] | None = None,
    corpus: str | None = None,
) -> list[SearchHit]:
    from bioasq.search.bm25 import Bm25

    context, question = Context(workspace, corpus), Question("search", text, edition=edition)
    context.corpus.log_scope(context.corpus.get_scope(question))
    (ranking,) = Bm25(depth=hits).retrieve([question], context)
    documents = context.corpus.documents(ranking.ids).values()
    return list(map(SearchHit, documents, ranking.scores, strict=True))


def read_document(workspace: WorkspaceDirectory, id_or_url: str, name: str | None) -> Document:
    """`name` is that of the corpus."""
    corpus, doc_id = Context(workspace, name).corpus, parse_document_id(id_or_url)
    if document := corpus.documents([doc_id]).get(doc_id):
        return document
    raise InputError(f"The corpus {corpus.name!r} has no document {doc_id!r}. Try `bioasq search`.")

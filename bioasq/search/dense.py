"""Dense retrieval: ranking documents by the cosine similarity of embeddings."""

import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from msgspec import Meta, Struct

from bioasq.core.cache import compute_digest
from bioasq.core.errors import InputError
from bioasq.core.records import Document, Question, Ranking
from bioasq.corpus.manifest import VECTORS_DIRECTORY
from bioasq.models.hub import Pooling, PretrainedModel
from bioasq.models.layout import read_default_prompt, read_pooling_config
from bioasq.stages.context import Context, memoize

if TYPE_CHECKING:
    import numpy as np

    from bioasq.models.inference.embedder import Embedder
    from bioasq.search.vectors import VectorIndex

_TIMING_SAMPLE_SIZE = 64
# Hits are filtered after the search. If too few remain, it is repeated for this many times more.
_HIT_COUNT_GROWTH_FACTOR = 4


class Dense(Struct, frozen=True, kw_only=True):
    """Settings are described in docs/ranking.md."""

    # A scan of the vectors costs about the same for one question as for a batch.
    questions_per_chunk: ClassVar[int] = 128

    embedder: str | None = None
    pooling: Pooling | None = None
    question_prefix: str = ""
    document_prefix: str = ""
    max_tokens: Annotated[int, Meta(ge=16)] = 256
    depth: Annotated[int, Meta(ge=1, le=10_000)] = 100
    optional: bool = False

    def retrieve(self, questions: Sequence[Question], context: Context) -> list[Ranking]:
        rankings = [Ranking() for _ in questions]
        if not self._is_enabled(context):
            return rankings
        texts = [self.question_prefix + question.body for question in questions]
        queries, vector_index = self._embed_texts(texts, context), self._open_index(context)
        pending, hit_count = list(range(len(questions))), 2 * self.depth
        while pending:
            locations, cosines = vector_index.search_nearest(queries[pending], hit_count)
            for row, index in enumerate(pending):
                hits = dict(zip(locations[row].tolist(), cosines[row].tolist(), strict=True))
                rankings[index] = self._rank_visible_hits(questions[index], hits, context)
            if locations.shape[1] < hit_count:
                break
            pending = [index for index in pending if len(rankings[index].ids) < self.depth]
            hit_count *= _HIT_COUNT_GROWTH_FACTOR
        return rankings

    def dependencies(self, context: Context) -> Mapping[str, Any]:
        if not self._is_enabled(context):
            return {"vectors": None}
        model = self._locate_model(context)
        precision = context.runtime.encoder_precision
        return {"embedder": model.name, "revision": model.revision, "precision": precision}

    def prepare(self, context: Context) -> str:
        if not self._is_enabled(context):
            return ""
        self._embed_texts(["A test input."], context)
        return self._locate_model(context).name

    def is_trained(self, context: Context) -> bool:
        return not (self._is_enabled(context) and self._open_index(context).get_missing_fraction())

    def estimate(self, context: Context) -> Mapping[str, float]:
        corpus = context.corpus
        sample = next(block.documents for block in corpus.iter_blocks(0) if block.documents)
        texts = [document.prose for document in sample.values()][:_TIMING_SAMPLE_SIZE]
        self._load_embedder(context)
        start_time = time.perf_counter()
        self._embed_texts(texts, context)
        seconds_per_document = (time.perf_counter() - start_time) / len(texts)
        missing_count = self._open_index(context).get_missing_fraction() * len(corpus)
        return {self._compute_index_key(context): seconds_per_document * missing_count}

    def train(self, context: Context) -> None:
        self._open_index(context).encode_missing()

    def _is_enabled(self, context: Context) -> bool:
        """With `optional`, only a complete index is searched, so that a run never waits for it."""
        if not self.optional:
            return True
        # The directory is checked first, so that a corpus without vectors needs no model.
        if not (context.corpus.directory / VECTORS_DIRECTORY).exists():
            return False
        if missing_fraction := self._open_index(context).get_missing_fraction():
            context.warn_once(
                f"The dense index lacks {missing_fraction:.1%} of {context.corpus_name}, so it is "
                "not searched. `bioasq index --dense` completes it."
            )
        return not missing_fraction

    def _rank_visible_hits(
        self, question: Question, cosine_by_location: dict[int, float], context: Context
    ) -> Ranking:
        corpus = context.corpus
        doc_ids = corpus.get_ids_by_location(cosine_by_location)
        scores = {doc_id: cosine_by_location[location] for location, doc_id in doc_ids.items()}
        visible = corpus.filter_visible(scores, corpus.get_scope(question))
        visible.difference_update(question.feedback.judged_documents)
        return Ranking.from_scores({doc_id: scores[doc_id] for doc_id in visible}).top(self.depth)

    def _open_index(self, context: Context) -> VectorIndex:
        from bioasq.search.vectors import VectorIndex

        def embed_documents(documents: list[Document]) -> np.ndarray:
            texts = [self.document_prefix + document.prose for document in documents]
            return self._embed_texts(texts, context)

        return VectorIndex(context.corpus, self._compute_index_key(context), embed_documents)

    @memoize
    def _compute_index_key(self, context: Context) -> str:
        """Part of the stored format. It omits the precision, so GPU vectors also serve a CPU."""
        model = self._locate_model(context)
        pooling = self.pooling or model.get_pooling()
        return compute_digest(model.revision, pooling, self.document_prefix, self.max_tokens)[:16]

    def _embed_texts(self, texts: list[str], context: Context) -> np.ndarray:
        return self._load_embedder(context).embed(texts, self.max_tokens)

    def _load_embedder(self, context: Context) -> Embedder:
        from bioasq.models.inference.embedder import Embedder

        self._check_prefixes(context)
        model, runtime = self._locate_model(context), context.runtime
        key = Embedder, model, self.pooling
        return runtime.get_or_load(key, lambda: Embedder(model, self.pooling, runtime))

    @memoize
    def _check_prefixes(self, context: Context) -> None:
        """A default prompt is not applied implicitly, since stored vectors were made without it."""
        model = self._locate_model(context)
        directory, has_prefix = model.get_directory(), self.question_prefix or self.document_prefix
        if not has_prefix and (prompt := read_default_prompt(directory, "SentenceTransformer")):
            context.warn_once(
                f"The model {model.name} has the default prompt {prompt!r}, which is not applied. "
                "Set question_prefix and document_prefix as its card says."
            )
        excludes_prefix = read_pooling_config(directory).get("include_prompt") is False
        # The last token is never part of the prefix.
        is_affected = not self.pooling and "lasttoken" not in model.get_pooling()
        if has_prefix and excludes_prefix and is_affected:
            raise InputError(
                f"The model {model.name} sets include_prompt = false, which is not supported with "
                "question_prefix or document_prefix. Set pooling to pool the prefix too."
            )

    def _locate_model(self, context: Context) -> PretrainedModel:
        return context.runtime.locate_model("dense", self.embedder)

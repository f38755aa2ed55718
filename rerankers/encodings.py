"""A frozen encoder's outputs for a document, computed once and shared by every seed and system."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import safetensors.numpy
from msgspec import Struct

from bioasq.core.cache import compute_digest
from bioasq.core.records import Document, GoldQuestion, Snippet
from bioasq.core.text.sentences import split_passage_texts, split_sentences
from bioasq.models.hub import PretrainedModel
from bioasq.stages.context import Context
from rerankers.mining import label_sentences

if TYPE_CHECKING:
    from bioasq.models.inference.encoder import EncodedPair, PairEncoder

# Arrays that describe one document, or several that are concatenated along the first axis.
# "counts" holds the number of segments (sentences or passages) of each document.
type Encoding = dict[str, np.ndarray]


def concatenate_encodings(encodings: Sequence[Encoding]) -> Encoding:
    return {
        name: np.concatenate([encoding[name] for encoding in encodings]) for name in encodings[0]
    }


class HeadInputs(Struct, frozen=True):
    """How a document is split into segments, and which encoder outputs a head reads."""

    cache_kind: ClassVar[str]
    model: PretrainedModel
    max_tokens: int
    max_segments: int

    def split_texts(self, document: Document) -> list[str]:
        """The text of each segment."""
        raise NotImplementedError

    def extract_arrays(self, pairs: Sequence[EncodedPair]) -> Encoding:
        """The arrays to cache for one document, from the encoder's output for its segments."""
        raise NotImplementedError

    def build_labels(self, question: GoldQuestion, documents: Sequence[Document]) -> Encoding:
        """Training targets other than the order of the documents."""
        return {}

    def load_encoder(self, context: Context) -> PairEncoder:
        from bioasq.models.inference.encoder import PairEncoder

        load = partial(PairEncoder, self.model, context.runtime)
        return context.runtime.get_or_load((PairEncoder, self.model), load)

    def encode(
        self, question: str, documents: Sequence[Document], context: Context, store: bool = True
    ) -> Encoding:
        """The concatenated encodings of `documents`. Only those not in the cache are computed."""
        # A document without words still needs a score, so it gets one empty segment.
        segments = [self.split_texts(document) or [""] for document in documents]
        encoder_key = self.model.revision, context.runtime.encoder_precision, self.max_tokens
        keys = [compute_digest(*encoder_key, question, texts) for texts in segments]

        def encode_missing(indices: list[int]) -> list[bytes]:
            texts = [text for index in indices for text in segments[index]]
            pairs = iter(self.load_encoder(context).encode(question, texts, self.max_tokens))
            return [
                safetensors.numpy.save(
                    self.extract_arrays(list(islice(pairs, count))) | {"counts": np.array([count])}
                )
                for count in (len(segments[index]) for index in indices)
            ]

        cache = context.workspace.cache
        entries = cache.get_or_compute(self.cache_kind, keys, bytes, encode_missing, store=store)
        return concatenate_encodings([safetensors.numpy.load(entry) for entry in entries])


class SentenceInputs(HeadInputs, frozen=True):
    """For Transformer-UPWM: the pooled vector, and a vector and a match for each question token."""

    cache_kind = "sentences"

    def list_sentences(self, document: Document) -> list[Snippet]:
        return split_sentences(document)[: self.max_segments]

    def split_texts(self, document: Document) -> list[str]:
        return [sentence.text for sentence in self.list_sentences(document)]

    def extract_arrays(self, pairs: Sequence[EncodedPair]) -> Encoding:
        # Token vectors are most of the cache, so each is quantized to int8 with its own scale.
        vectors = np.concatenate([pair.question_vectors for pair in pairs])
        scales = np.maximum(np.abs(vectors).max(axis=1), 1e-6) / 127
        matches = [(pair.question_ids[:, None] == pair.text_ids).any(axis=1) for pair in pairs]
        return {
            "pooled": np.stack([pair.pooled for pair in pairs]).astype(np.float16),
            "tokens": np.rint(vectors / scales[:, None]).astype(np.int8),
            "scales": scales.astype(np.float32),
            "matches": np.concatenate(matches),
            "token_counts": np.array([len(pair.question_ids) for pair in pairs]),
        }

    def build_labels(self, question: GoldQuestion, documents: Sequence[Document]) -> Encoding:
        labels = [
            label_sentences(self.list_sentences(document), document, question) or [False]
            for document in documents
        ]
        return {"sentence_labels": np.concatenate(labels)}


class PassageInputs(HeadInputs, frozen=True):
    """For PARADE: the first token's vector for each passage of merged sentences."""

    cache_kind = "passages"
    passage_words: int

    def split_texts(self, document: Document) -> list[str]:
        return split_passage_texts(document, self.passage_words)[: self.max_segments]

    def extract_arrays(self, pairs: Sequence[EncodedPair]) -> Encoding:
        return {"first": np.stack([pair.first for pair in pairs]).astype(np.float16)}

"""Transformer-UPWM, as a reranker and as a snippet selector."""

from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from bioasq.core.records import Question, Ranking, Snippet
from bioasq.core.settings import Fraction, PositiveInt
from bioasq.stages.context import Context
from bioasq.stages.protocols import for_each_question
from rerankers.encodings import Encoding, SentenceInputs
from rerankers.frozen import FrozenReranker

if TYPE_CHECKING:
    from torch import nn


class Upwm(FrozenReranker, frozen=True, kw_only=True):
    name = "upwm"

    max_sentences: PositiveInt = 20
    max_tokens: Annotated[int, Meta(ge=16)] = 128
    hidden_units: PositiveInt = 20
    snippet_weight: Fraction = 0.5

    def get_inputs(self, context: Context) -> SentenceInputs:
        model = self.locate_model("encoder", context)
        return SentenceInputs(model, self.max_tokens, self.max_sentences)

    def build_head(self, encoding: Encoding) -> nn.Module:
        from rerankers.networks import UpwmNetwork

        return UpwmNetwork(encoding["pooled"].shape[1], self.max_sentences, self.hidden_units)

    def get_snippet_weight(self) -> float:
        return self.snippet_weight

    @for_each_question
    def select(self, question: Question, ranking: Ranking, context: Context) -> list[Snippet]:
        """The sentences of the ranked documents, by descending snippet logit."""
        inputs, documents_by_id = self.get_inputs(context), context.corpus.documents(ranking.ids)
        documents, sentences = [], []
        for doc_id in ranking.ids:
            if document_sentences := inputs.list_sentences(documents_by_id[doc_id]):
                documents.append(documents_by_id[doc_id])
                sentences += document_sentences
        logits = self.predict(question, documents, context)[1] if documents else None
        order = [] if logits is None else logits.argsort(descending=True, stable=True).tolist()
        return [sentences[index] for index in order]

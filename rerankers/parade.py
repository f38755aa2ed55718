"""PARADE-CNN (Li et al., 2020), over a frozen encoder as the Aveiro team ran it."""

from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from bioasq.core.settings import FractionBelowOne, PositiveFraction, PositiveInt
from bioasq.stages.context import Context
from rerankers.encodings import Encoding, PassageInputs
from rerankers.frozen import FrozenReranker

if TYPE_CHECKING:
    from torch import nn


class Parade(FrozenReranker, frozen=True, kw_only=True):
    name = "parade"

    learning_rate: PositiveFraction = 0.0001
    max_passages: Annotated[int, Meta(ge=1, le=64)] = 16
    max_tokens: Annotated[int, Meta(ge=16)] = 120
    passage_words: PositiveInt = 80
    dropout: FractionBelowOne = 0.1

    def get_inputs(self, context: Context) -> PassageInputs:
        model = self.locate_model("encoder", context)
        return PassageInputs(model, self.max_tokens, self.max_passages, self.passage_words)

    def build_head(self, encoding: Encoding) -> nn.Module:
        from rerankers.networks import ParadeNetwork

        return ParadeNetwork(encoding["first"].shape[1], self.max_passages, self.dropout)

"""A bi-encoder: one vector for each text."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from torch import Tensor, nn

from bioasq.models.hub import Pooling, PretrainedModel
from bioasq.models.inference.backends import compute_pooled_outputs, create_backend
from bioasq.models.inference.modular import ModularNetwork
from bioasq.models.layout import list_modules
from bioasq.models.loading import EncoderNetwork
from bioasq.models.runtime import ModelRuntime
from bioasq.models.tokens import Tokenizer


class Embedder:
    def __init__(
        self, model: PretrainedModel, pooling: Pooling | None, runtime: ModelRuntime
    ) -> None:
        """With `pooling`, only the transformer is loaded, so no other module can be refused."""
        self.tokenizer = Tokenizer(model)
        key = pooling or model.get_pooling(), model.revision
        build = partial(_build_network, model, pooling)
        self.backend = create_backend(build, key, self.tokenizer, runtime)

    def compute_vectors(self, texts: Sequence[str], max_tokens: int) -> np.ndarray:
        return compute_pooled_outputs(self.backend, self.tokenizer.encode_texts(texts, max_tokens))

    def embed(self, texts: Sequence[str], max_tokens: int) -> np.ndarray:
        """Return int8 vectors, each scaled to the full range, since cosines ignore scale."""
        vectors = self.compute_vectors(texts, max_tokens)
        scales = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
        return np.rint(127 * vectors / scales).astype(np.int8)


class _PoolingNetwork(EncoderNetwork):
    def __init__(self, model: PretrainedModel, pooling: str) -> None:
        super().__init__(model)
        self.pooling = pooling

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        states, _ = super().forward(input_ids, attention_mask, token_type_ids)
        if self.pooling == "first":
            return states, states[:, 0]
        mask = attention_mask[..., None]
        return states, (states.float() * mask).sum(1) / mask.sum(1)


def _build_network(model: PretrainedModel, pooling: Pooling | None) -> nn.Module:
    # Without modules.json, sentence-transformers would ignore 1_Pooling.
    if not pooling and not list_modules(model.get_directory()) and model.get_pooling() == "first":
        pooling = "first"
    if pooling:
        return _PoolingNetwork(model, pooling)
    return ModularNetwork(model, "sentence_embedding")

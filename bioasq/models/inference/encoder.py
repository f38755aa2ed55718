"""A frozen encoder over pairs of a question and a text."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bioasq.models.hub import PretrainedModel
from bioasq.models.inference.backends import create_backend
from bioasq.models.loading import EncoderNetwork
from bioasq.models.runtime import ModelRuntime
from bioasq.models.tokens import Tokenizer, split_encoding


class EncodedPair(NamedTuple):
    """Last hidden states and token ids. `first` is the state of [CLS]."""

    first: np.ndarray
    pooled: np.ndarray
    question_vectors: np.ndarray
    question_ids: np.ndarray
    text_ids: np.ndarray


class PairEncoder:
    def __init__(self, model: PretrainedModel, runtime: ModelRuntime) -> None:
        self.tokenizer = Tokenizer(model)
        build = partial(EncoderNetwork, model)
        self.backend = create_backend(build, model.revision, self.tokenizer, runtime)

    def encode(self, question: str, texts: Sequence[str], max_tokens: int) -> list[EncodedPair]:
        if not texts:
            return []
        batch = self.tokenizer.encode_pairs(question, texts, max_tokens)
        pairs = {}
        for index, states, pooled in self.backend.run(split_encoding(batch), max_tokens):
            ids, segments = np.array(batch["input_ids"][index]), np.array(batch.sequence_ids(index))
            is_question, is_text = segments == 0, segments == 1
            pairs[index] = EncodedPair(
                states[0].copy(), pooled, states[is_question], ids[is_question], ids[is_text]
            )
        return [pairs[index] for index in range(len(texts))]

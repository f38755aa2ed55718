"""The paper's pair classifier: dense layers on the vector of an encoder's first token."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, pairwise

import torch
from torch import Tensor, nn

from bioasq.core.records import BaseQuestion
from bioasq.core.text.evidence import extract_passages
from bioasq.models.batching import batch_by_length, pad_batch
from bioasq.models.hub import PretrainedModel
from bioasq.models.loading import EncoderNetwork, load_tokenizer
from bioasq.models.runtime import ModelRuntime
from bioasq.models.training.loop import unfreeze_top_layers
from yesno.pairs import SnippetPair

# Keyed on (question, snippet).
type _VectorCache = dict[tuple[str, str], Tensor]


class PairNetwork(nn.Module):
    """If the encoder is frozen, `cache` stores its vectors for later epochs and other heads."""

    def __init__(
        self,
        model: PretrainedModel,
        hidden_sizes: Sequence[int],
        dropout: float,
        trained_layers: int,
        max_tokens: int,
        runtime: ModelRuntime,
    ) -> None:
        super().__init__()
        self.tokenizer, self.max_tokens, self.runtime = load_tokenizer(model), max_tokens, runtime
        self.encoder = EncoderNetwork(model)
        unfreeze_top_layers(self.encoder, trained_layers)
        cache_key = model, max_tokens, runtime.precision, runtime.device
        self.cache = None if trained_layers else _get_vector_cache(*cache_key)
        sizes = [self.encoder.transformer.config.hidden_size, *hidden_sizes]
        self.head = nn.Sequential()
        for input_size, output_size in pairwise(sizes):
            self.head.extend([nn.Linear(input_size, output_size), nn.ReLU(), nn.Dropout(dropout)])
        self.head.append(nn.Linear(sizes[-1], 1))
        self.to(runtime.device).eval()

    def forward(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        """Return the logit of "yes" for each (question, snippet) in `pairs`."""
        vectors = {} if self.cache is None else self.cache
        if uncached := [pair for pair in dict.fromkeys(pairs) if pair not in vectors]:
            vectors |= self._encode_pairs(uncached)
        return self.head(torch.stack([vectors[pair] for pair in pairs]))[:, 0].float()

    def compute_loss(self, batch: Sequence[SnippetPair], _log: object) -> Tensor:
        self.head.train()
        logits = self([(pair.question, pair.snippet) for pair in batch])
        labels = logits.new_tensor([pair.is_yes for pair in batch])
        return nn.functional.binary_cross_entropy_with_logits(logits, labels)

    def predict_probabilities(
        self, questions: Sequence[BaseQuestion], max_snippets: int
    ) -> list[list[float]]:
        """Return, for each question, the probability of "yes" on each of its snippets."""
        pairs = [
            [(question.body, text) for text in extract_passages(question, max_snippets)]
            for question in questions
        ]
        if not any(pairs):
            return [[] for _ in questions]
        with torch.no_grad(), self.runtime.autocast():
            probabilities = self.eval()(list(chain.from_iterable(pairs))).sigmoid()
        return [row.tolist() for row in probabilities.split(list(map(len, pairs)))]

    def _encode_pairs(self, pairs: list[tuple[str, str]]) -> _VectorCache:
        # Entailment models expect the premise first.
        encoding = self.tokenizer(
            [snippet for _, snippet in pairs],
            [question for question, _ in pairs],
            truncation=True,
            max_length=self.max_tokens,
            split_special_tokens=True,
        )
        lengths, pad_id = list(map(len, encoding["input_ids"])), self.tokenizer.pad_token_id
        vectors: _VectorCache = {}
        for batch in batch_by_length(lengths, self.runtime.token_budget // 2):
            sequences = [{name: rows[index] for name, rows in encoding.items()} for index in batch]
            inputs = pad_batch(sequences, pad_id, self.runtime.device)
            first_tokens = self.encoder(**inputs)[0][:, 0].float().clone()
            vectors |= zip((pairs[index] for index in batch), first_tokens, strict=True)
        return vectors


@lru_cache(maxsize=1)
def _get_vector_cache(*_key: object) -> _VectorCache:
    """Outlives `Context.release_memory`, so that a study's trials encode each pair once."""
    return {}

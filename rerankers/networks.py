"""The trainable heads of the Aveiro rerankers (Almeida et al., BioASQ 10, section 2.3.2).

The names of their layers are the names of the stored tensors.
"""

import torch
from torch import Tensor, nn

from rerankers.encodings import Encoding


def _to_tensors(encoding: Encoding) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in encoding.items()}


def _pad_rows(values: Tensor, counts: Tensor, width: int, pad_value: float = 0.0) -> Tensor:
    """Split flat `values` into rows of `counts[i]` values each, padded to `width`."""
    rows = values.new_full((len(counts), width, *values.shape[1:]), pad_value)
    rows[torch.arange(width) < counts[:, None]] = values
    return rows


class UpwmNetwork(nn.Module):
    """Transformer-UPWM: each sentence's relevance, weighted by its coverage of the question."""

    TOP_MEAN_SIZES = (3, 5, 10, 15)

    def __init__(self, dimensions: int, max_sentences: int, hidden_units: int) -> None:
        super().__init__()
        self.max_sentences = max_sentences
        self.relevance = nn.Linear(dimensions, 1)
        self.token_importance = nn.Linear(dimensions, 1, bias=False)
        feature_count = 3 + len(self.TOP_MEAN_SIZES)
        self.document = nn.Sequential(
            nn.Linear(feature_count, hidden_units), nn.Mish(), nn.Linear(hidden_units, 1)
        )
        self.snippet = nn.Linear(3, 1)
        # Initialize so that more evidence scores higher and most sentences are not snippets.
        # Otherwise, on little data, the weights act as the bias and converge with reversed signs.
        with torch.no_grad():
            for layer in self.document:
                if isinstance(layer, nn.Linear):
                    layer.weight.abs_()
            self.snippet.weight.copy_(torch.tensor([4.0, 0.0, 0.0]))
            self.snippet.bias.fill_(-4.0)

    def forward(self, encoding: Encoding) -> tuple[Tensor, Tensor]:
        """A score for each document, and a snippet logit for each sentence."""
        inputs = _to_tensors(encoding)
        relevance = torch.sigmoid(self.relevance(inputs["pooled"].float()))[:, 0]
        sentence_scores = self._compute_prior(inputs) * relevance
        padded_scores = _pad_rows(sentence_scores, inputs["counts"], self.max_sentences)
        sorted_scores = padded_scores.sort(dim=1, descending=True).values
        features = [sorted_scores[:, 0], padded_scores.sum(1), padded_scores.mean(1)]
        features += [sorted_scores[:, :size].mean(1) for size in self.TOP_MEAN_SIZES]
        document_scores = self.document(torch.stack(features, dim=1))[:, 0]
        evidence = [sentence_scores, document_scores.repeat_interleave(inputs["counts"]), relevance]
        return document_scores, self.snippet(torch.stack(evidence, dim=1))[:, 0]

    def _compute_prior(self, inputs: dict[str, Tensor]) -> Tensor:
        """For each sentence, the summed importance of the question tokens that occur in it."""
        counts = inputs["token_counts"]
        width = max(1, int(counts.max()))
        logits = self.token_importance(inputs["tokens"].float())[:, 0] * inputs["scales"]
        importance = _pad_rows(logits, counts, width, pad_value=-1e9).softmax(dim=1)
        return (importance * _pad_rows(inputs["matches"].float(), counts, width)).sum(1)


class ParadeNetwork(nn.Module):
    """PARADE-CNN: convolutions of width and stride 2 halve the passages until one is left."""

    def __init__(self, dimensions: int, max_passages: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        # Such a convolution is a linear layer over each pair of adjacent vectors.
        self.halvings = nn.ModuleList(
            nn.Linear(2 * dimensions, dimensions) for _ in range((max_passages - 1).bit_length())
        )
        self.score = nn.Linear(dimensions, 1)

    def forward(self, encoding: Encoding) -> tuple[Tensor, None]:
        """A score for each document, and no snippet logits."""
        # Most positions are padding, which has the same vector throughout a layer. It is computed
        # once, in the last row, which saves about two thirds of the work.
        inputs = _to_tensors(encoding)
        vectors = self.dropout(inputs["first"].float())
        vectors = torch.cat([vectors, vectors.new_zeros(1, vectors.shape[1])])
        counts = inputs["counts"]
        for layer in self.halvings:
            pad_index = len(vectors) - 1
            pair_counts = (counts + 1) // 2
            width = int(pair_counts.max())
            indices = _pad_rows(torch.arange(pad_index), counts, 2 * width, pad_value=pad_index)
            pairs = indices.view(-1, width, 2)[torch.arange(width) < pair_counts[:, None]]
            pairs = torch.cat([pairs, pairs.new_full((1, 2), pad_index)])
            pair_vectors = vectors.index_select(0, pairs.flatten()).view(len(pairs), -1)
            vectors, counts = nn.functional.selu(layer(pair_vectors)), pair_counts
        return self.score(vectors[:-1])[:, 0], None

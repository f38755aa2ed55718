"""The pairwise losses of the rerankers."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from rerankers.encodings import concatenate_encodings
from rerankers.head_dataset import HeadExample


def compute_head_loss(
    head: nn.Module, batch: Sequence[HeadExample], snippet_weight: float
) -> Tensor:
    """The mean over questions of -ln(exp(D+) / (exp(D+) + exp(D-))), plus the snippet loss."""
    encoding = concatenate_encodings([example.encoding for example in batch])
    document_scores, sentence_logits = head(encoding)
    scores_by_question = document_scores.split([example.document_count for example in batch])
    margins = (
        scores[: example.positive_count, None] - scores[None, example.positive_count :]
        for example, scores in zip(batch, scores_by_question, strict=True)
    )
    pair_loss = torch.stack([nn.functional.softplus(-margin).mean() for margin in margins]).mean()
    if sentence_logits is None:
        return pair_loss
    labels = torch.from_numpy(encoding["sentence_labels"]).float()
    snippet_loss = nn.functional.binary_cross_entropy_with_logits(sentence_logits, labels)
    return (1 - snippet_weight) * pair_loss + snippet_weight * snippet_loss


def compute_generalized_cross_entropy(
    positive_scores: Tensor, negative_scores: Tensor, q: float
) -> Tensor:
    """The mean over pairs of (1 - p^q) / q, where p is the probability of the correct order.

    From Zhang and Sabuncu (2018); at q = 0 it is -log p. A negative that scores far above a
    positive is probably relevant but unjudged, and its gradient is scaled down by p^q.
    """
    log_probabilities = nn.functional.logsigmoid(positive_scores[:, None] - negative_scores)
    return -(torch.expm1(q * log_probabilities) / q if q else log_probabilities).mean()

"""A SQuAD reader whose span scores are normalized across all of a question's snippets."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModelForQuestionAnswering

from bioasq.core.records import BaseQuestion, GoldQuestion, Question
from bioasq.core.text.evidence import extract_passages
from bioasq.models.batching import iter_padded_batches
from bioasq.models.hub import PretrainedModel
from bioasq.models.loading import load_network, load_tokenizer
from bioasq.models.runtime import ModelRuntime
from bioasq.models.training.loop import TrainingLog
from factoid.candidates import ScoredSpans
from factoid.windows import MAX_SPAN_TOKENS, ReaderWindow, build_windows

_MAX_SPANS = 120
_MASKED_SCORE = -1e4


class SpanExample(NamedTuple):
    """`entity_masks` marks the spans of each gold entity that occurs in `windows`."""

    question: BaseQuestion
    windows: list[ReaderWindow]
    entity_masks: list[np.ndarray]


class SpanNetwork(nn.Module):
    """A span's score is the sum of a start score, an end score and a score per inner token.

    The last term can learn that a list entry has no comma. `head` gives it, and a correction of the
    other two, per question type. It starts at zero, so the untrained network is the pretrained one.
    """

    def __init__(self, model: PretrainedModel, max_tokens: int, runtime: ModelRuntime) -> None:
        super().__init__()
        self.reader = load_network(AutoModelForQuestionAnswering, model)
        self.tokenizer, self.max_tokens, self.runtime = load_tokenizer(model), max_tokens, runtime
        self.head = nn.Linear(self.reader.config.hidden_size, 6)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self.to(runtime.device)

    def forward(
        self, questions: Sequence[BaseQuestion], windows: Sequence[Sequence[ReaderWindow]]
    ) -> list[list[Tensor]]:
        """Return, for each of each question's `windows`, scores in the shape of its `span_mask`."""
        items = [
            (window, question.type == "list")
            for question, question_windows in zip(questions, windows, strict=True)
            for window in question_windows
        ]
        sequences, pad_id = [window.inputs for window, _ in items], self.tokenizer.pad_token_id
        scores: dict[int, Tensor] = {}
        for batch, inputs in iter_padded_batches(sequences, pad_id, self.runtime):
            output = self.reader(**inputs, output_hidden_states=True)
            head_logits = self.head(output.hidden_states[-1]).float()
            for row, index in enumerate(batch):
                window, is_list = items[index]
                length = len(window.span_mask)
                start, end, inner = head_logits[row, :length, 3 * is_list : 3 * is_list + 3].T
                cumulative = inner.cumsum(0)
                start = start + output.start_logits[row, :length].float() - cumulative + inner
                end = end + output.end_logits[row, :length].float() + cumulative
                padded_end = nn.functional.pad(end, (0, MAX_SPAN_TOKENS - 1))
                ends = padded_end.unfold(0, MAX_SPAN_TOKENS, 1)
                is_invalid = torch.from_numpy(~window.span_mask).to(ends.device)
                scores[index] = (start[:, None] + ends).masked_fill(is_invalid, _MASKED_SCORE)
        ordered_scores = (scores[index] for index in range(len(items)))
        return [list(islice(ordered_scores, count)) for count in map(len, windows)]

    @torch.inference_mode()
    def predict_spans(self, questions: Sequence[Question], max_snippets: int) -> list[ScoredSpans]:
        windows = [self._build_windows(question, max_snippets) for question in questions]
        return list(map(_decode_spans, windows, self(questions, windows), strict=True))

    def compute_loss(self, batch: Sequence[SpanExample], log: TrainingLog) -> Tensor:
        """Also add each question's predicted spans to `log["readings"]`."""
        questions, windows, entity_masks = zip(*batch, strict=True)
        scores = self(questions, windows)
        for example, example_scores in zip(batch, scores, strict=True):
            spans = _decode_spans(example.windows, example_scores)
            log.setdefault("readings", {})[example.question.id] = spans
        return torch.stack(list(map(compute_span_loss, scores, entity_masks, strict=True))).mean()

    def build_example(self, question: GoldQuestion, max_windows: int) -> SpanExample:
        windows = self._build_windows(question, None)[:max_windows]
        entities = question.answer.exact or ()
        if question.type == "factoid":
            entities = (tuple(synonym for entity in entities for synonym in entity),)
        masks = (
            np.concatenate([window.match_synonyms(entity) for window in windows])
            for entity in entities
        )
        return SpanExample(question, windows, [mask for mask in masks if mask.any()])

    def _build_windows(self, question: BaseQuestion, limit: int | None) -> list[ReaderWindow]:
        snippets = list(extract_passages(question, limit))
        return build_windows(question.body, snippets, self.tokenizer, self.max_tokens)


def compute_span_loss(scores: Sequence[Tensor], entity_masks: Sequence[np.ndarray]) -> Tensor:
    """Contrast all the occurrences of each gold entity with the spans that match no entity."""
    span_scores = torch.cat(list(scores))
    is_gold = torch.from_numpy(np.stack(entity_masks)).to(span_scores.device)
    negative = span_scores.masked_fill(is_gold.any(0), _MASKED_SCORE).logsumexp((0, 1))
    positives = span_scores.masked_fill(~is_gold, _MASKED_SCORE).logsumexp((1, 2))
    return nn.functional.softplus(negative - positives).mean()


def _decode_spans(windows: Sequence[ReaderWindow], scores: Sequence[Tensor]) -> ScoredSpans:
    """Return the most probable spans of one question, with an entry per occurrence."""
    if not windows:
        return []
    probabilities = torch.cat(list(scores)).detach().flatten().softmax(0)
    top = probabilities.topk(min(_MAX_SPANS, len(probabilities)))
    starts = [(window, start) for window in windows for start in range(len(window.span_mask))]
    spans = []
    for probability, index in zip(top.values.tolist(), top.indices.tolist(), strict=True):
        (window, start), end_offset = starts[index // MAX_SPAN_TOKENS], index % MAX_SPAN_TOKENS
        if window.span_mask[start, end_offset]:
            spans.append((window.get_span_text(start, end_offset), float(f"{probability:.4g}")))
    return spans

"""Factoid and list answers from an extractive reader's spans."""

import math
from collections.abc import Sequence
from typing import Annotated, ClassVar

from msgspec import Meta
from msgspec.structs import replace

from bioasq.core.records import MAX_ENTRIES, GoldQuestion, Question, Reply
from bioasq.core.settings import Fraction, PositiveInt
from bioasq.core.text.evidence import extract_passages
from bioasq.core.text.ideal import mentions_entry
from bioasq.stages.context import Context, memoize
from bioasq.stages.trainable import OptionallyTrainedStage, TrainingResult
from factoid.candidates import AnswerCandidate, build_candidates
from factoid.lists import DEFAULT_CUT_OFF, rank_entities, select_entries, tune_cut_off
from factoid.rescorer import CandidateRescorer
from factoid.spans import SpanReader

# Only the newest are used: earlier predictions come from a barely trained span reader.
_MAX_TUNING_QUESTIONS = 400


class EntityReader(OptionallyTrainedStage, frozen=True, kw_only=True):
    """Apart from its parts, it trains only `cut_off`. Settings are described in docs/answers.md."""

    name: ClassVar[str] = "reader"
    slots: ClassVar[tuple[str, ...]] = ("factoid", "list")
    inference_settings: ClassVar[tuple[str, ...]] = (
        "opinion",
        "opinion_weight",
        "options",
        "cut_off",
    )

    spans: SpanReader = SpanReader()
    opinion: CandidateRescorer = CandidateRescorer()
    opinion_weight: Annotated[float, Meta(ge=0)] = 1.0
    options: PositiveInt = 16
    cut_off: Fraction | None = None

    def __post_init__(self) -> None:
        for part in (self.spans, self.opinion):
            if part.seed not in (self.seed, type(part)().seed):
                raise ValueError(
                    f"{part.name}.seed is {part.seed}; expected {self.seed}, since the reader's "
                    "`seed` applies to its parts. Set `seed` on the reader instead"
                )

    def answer(self, questions: Sequence[Question], context: Context) -> list[Reply]:
        predictions = self._configure_part(self.spans).predict_spans(questions, context)
        replies = []
        for question, spans in zip(questions, predictions, strict=True):
            passages = extract_passages(question, self.spans.max_snippets)
            candidates = build_candidates(spans, passages)
            if question.type == "list":
                cut_off = self._get_cut_off(context)
                entries = select_entries(question, rank_entities(candidates), cut_off)
            else:
                entries = self._select_factoids(question, candidates[: self.options], context)
            sources = tuple(
                snippet
                for text, snippet in passages.items()
                if any(mentions_entry(text, entry) for entry in entries)
            )
            replies.append(Reply(tuple((entry,) for entry in entries), sources=sources))
        return replies

    def get_parts(self) -> list[OptionallyTrainedStage]:
        parts = [self.spans, self.opinion] if self.opinion_weight else [self.spans]
        return [self._configure_part(part) for part in parts]

    def build_examples(self, context: Context) -> list[GoldQuestion]:
        return self.spans.build_examples(context)

    def estimate_training_seconds(
        self, examples: Sequence[GoldQuestion], context: Context
    ) -> float:
        return 0.01 * min(len(examples), _MAX_TUNING_QUESTIONS)

    def train_model(self, examples: Sequence[GoldQuestion], context: Context) -> TrainingResult:
        import torch

        spans = self._configure_part(self.spans).load_held_out_spans(context)
        list_questions = (question for question in examples if question.type == "list")
        questions = [question for question in list_questions if question.id in spans]
        rankings = []
        for question in questions[-_MAX_TUNING_QUESTIONS:]:
            passages = extract_passages(question, self.spans.max_snippets)
            candidates = build_candidates(spans[question.id], passages)
            rankings.append((question, rank_entities(candidates)))
        cut_off, f1 = tune_cut_off(rankings) if rankings else (DEFAULT_CUT_OFF, 0.0)
        log = {"cut_off": cut_off} | ({"held_out_list_f1": [round(f1, 4)]} if rankings else {})
        return TrainingResult({"cut_off": torch.tensor(cut_off)}, log)

    def _select_factoids(
        self, question: Question, candidates: list[AnswerCandidate], context: Context
    ) -> list[str]:
        scores = {candidate.text: math.log(candidate.score + 1e-9) for candidate in candidates}
        if self.opinion_weight and candidates:
            rescorer = self._configure_part(self.opinion)
            log_probabilities = rescorer.score_candidates(question, candidates, context)
            for text, log_probability in zip(scores, log_probabilities, strict=True):
                scores[text] += self.opinion_weight * log_probability
        return sorted(scores, key=scores.__getitem__, reverse=True)[: MAX_ENTRIES["factoid"]]

    @memoize
    def _get_cut_off(self, context: Context) -> float:
        if self.cut_off is not None:
            return self.cut_off
        return float(self.load_tensors(context).get("cut_off", DEFAULT_CUT_OFF))

    def _configure_part[Part: OptionallyTrainedStage](self, part: Part) -> Part:
        return replace(part, seed=self.seed, fine_tune=self.fine_tune and part.fine_tune)

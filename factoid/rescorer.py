"""Rescores factoid candidates by their log-probability as the `judge` model's reply."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from bioasq.core.records import BaseQuestion, GoldQuestion, Question
from bioasq.core.settings import PositiveFraction, PositiveInt
from bioasq.core.text.evidence import extract_passages, select_with_exact_answers
from bioasq.stages.context import Context, keep_loaded
from bioasq.stages.prompted import CHARACTERS_PER_TOKEN, PromptedStage
from bioasq.stages.trainable import MinExampleCount, TrainingResult
from factoid.candidates import AnswerCandidate

if TYPE_CHECKING:
    from torch import Tensor

    from bioasq.models.inference.seq2seq import Seq2Seq

# A longer gold answer is a sentence, which no candidate would match.
_MAX_ANSWER_WORDS = 8
_MAX_SNIPPETS = 50


class CandidateRescorer(PromptedStage, frozen=True, kw_only=True):
    """Fine-tunes the top `trained_layers` decoder layers on the wording of gold answers."""

    name: ClassVar[str] = "opinion"
    template: ClassVar[str] = "{passage}\n\nAnswer with a short phrase from the passage: {question}"

    passage_words: PositiveInt = 130
    max_questions: MinExampleCount = 900
    trained_layers: PositiveInt = 8
    learning_rate: PositiveFraction = 2e-4

    def score_candidates(
        self, question: Question, candidates: Sequence[AnswerCandidate], context: Context
    ) -> list[float]:
        probabilities = {candidate.text: candidate.probability for candidate in candidates}
        prompt = self._build_prompt(question, probabilities)
        return self._load_trained_model(context).score_options(prompt, list(probabilities))

    def build_examples(self, context: Context) -> list[GoldQuestion]:
        newest_first = select_with_exact_answers(context.training, "factoid")[::-1]
        return list(filter(_select_target, newest_first))[: self.max_questions]

    def estimate_training_seconds(
        self, examples: Sequence[GoldQuestion], context: Context
    ) -> float:
        prompts = (self._build_prompt(question, {}) for question in examples)
        token_count = sum(map(len, prompts)) / CHARACTERS_PER_TOKEN
        return 0.8 * self.estimate_inference_seconds("judge", token_count, context)

    def train_model(self, examples: Sequence[GoldQuestion], context: Context) -> TrainingResult:
        from bioasq.models.training.loop import TrainingLog, get_trained_parameters

        model = self.load_base_model(context)

        def compute_loss(batch: Sequence[GoldQuestion], _: TrainingLog) -> Tensor:
            targets = list(map(_select_target, batch))
            probabilities = [{target: 1.0} for target in targets]
            prompts = list(map(self._build_prompt, batch, probabilities, strict=True))
            return model.compute_loss(prompts, targets)

        _, log = self.train_one_epoch(model, examples, compute_loss, context)
        return TrainingResult(get_trained_parameters(model.network), log)

    def _build_prompt(self, question: BaseQuestion, probabilities: Mapping[str, float]) -> str:
        snippets = list(extract_passages(question, _MAX_SNIPPETS))
        passage = _select_passage(snippets, probabilities, self.passage_words)
        return self.format_prompt(question, passage)

    @keep_loaded
    def _load_trained_model(self, context: Context) -> Seq2Seq:
        return self.load_base_model(context).restore_parameters(self.load_tensors(context))


def _select_target(question: GoldQuestion) -> str:
    """Return the first short gold answer in the snippets, in their casing, or else the first."""
    synonyms = (synonym for entry in question.answer.exact or () for synonym in entry)
    answers = [" ".join(synonym.split()).rstrip(".") for synonym in synonyms]
    answers = [answer for answer in answers if 0 < len(answer.split()) <= _MAX_ANSWER_WORDS]
    text = " ".join(extract_passages(question))
    for answer in answers:
        if (offset := text.lower().find(answer.lower())) >= 0:
            return text[offset : offset + len(answer)]
    return answers[0] if answers else ""


def _select_passage(
    snippets: Sequence[str], candidate_probabilities: Mapping[str, float], word_budget: int
) -> str:
    """Greedily select `word_budget` words of `snippets` that cover the likeliest candidates."""
    gains = {text.lower(): value**0.5 for text, value in candidate_probabilities.items()}
    remaining = {index: snippet.lower() for index, snippet in enumerate(snippets)}
    selected: dict[int, list[str]] = {}

    def compute_gain(index: int) -> float:
        return sum(gain for text, gain in gains.items() if text in remaining[index])

    while remaining and word_budget > 0:
        best_index = max(remaining, key=compute_gain)
        snippet, words = remaining.pop(best_index), snippets[best_index].split()
        if len(words) <= word_budget or not selected:
            selected[best_index] = words[:word_budget]
            word_budget -= len(words)
            gains |= {text: gain / 4 for text, gain in gains.items() if text in snippet}
    return " ".join(word for index in sorted(selected) for word in selected[index])

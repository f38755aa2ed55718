"""Yes/no answers from an instruction-tuned model, fine-tuned and calibrated on BioASQ."""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, ClassVar

from bioasq.core.records import BaseQuestion, GoldQuestion, Question, Reply, Snippet
from bioasq.core.settings import PositiveInt
from bioasq.core.text.evidence import extract_passages, select_with_exact_answers
from bioasq.stages.context import Context, keep_loaded
from bioasq.stages.prompted import CHARACTERS_PER_TOKEN, PromptedStage
from bioasq.stages.trainable import MinExampleCount, TrainingResult
from yesno.calibration import YesNoCalibration, fit_calibration
from yesno.voting import build_reply, score_predictions

if TYPE_CHECKING:
    from torch import Tensor

    from bioasq.models.inference.seq2seq import Seq2Seq


class YesNoJudge(PromptedStage, frozen=True, kw_only=True):
    """Trains for one epoch on the newest `max_questions` questions.

    Each is scored before its own update, which gives held-out log-odds to calibrate on.
    """

    name: ClassVar[str] = "judge"
    slots: ClassVar[tuple[str, ...]] = ("yesno",)
    template: ClassVar[str] = "{passage}\n\nBased on the passage, answer yes or no: {question}"

    passage_words: PositiveInt = 120
    max_passages: PositiveInt = 2
    max_questions: MinExampleCount = 700

    def answer(self, questions: Sequence[Question], context: Context) -> list[Reply]:
        import torch

        model, calibration = self._load_trained_model(context)
        with torch.inference_mode():
            predictions = self._compute_log_odds(model, questions)
        replies = []
        for question, log_odds in zip(questions, predictions, strict=True):
            _, sources = self._build_prompts(question)
            probability = calibration.predict_probability(log_odds.tolist())
            replies.append(build_reply(probability, sources, calibration.threshold))
        return replies

    def build_examples(self, context: Context) -> list[GoldQuestion]:
        return select_with_exact_answers(context.training, "yesno")[::-1][: self.max_questions]

    def estimate_training_seconds(
        self, examples: Sequence[GoldQuestion], context: Context
    ) -> float:
        prompts = chain.from_iterable(self._build_prompts(question)[0] for question in examples)
        token_count = sum(map(len, prompts)) / CHARACTERS_PER_TOKEN
        return 0.7 * self.estimate_inference_seconds("judge", token_count, context)

    def train_model(self, examples: Sequence[GoldQuestion], context: Context) -> TrainingResult:
        import torch

        from bioasq.models.training.loop import TrainingLog, get_trained_parameters

        model = self.load_base_model(context)

        def compute_loss(batch: Sequence[GoldQuestion], log: TrainingLog) -> Tensor:
            predictions = self._compute_log_odds(model, batch)
            for question, log_odds in zip(batch, predictions, strict=True):
                log.setdefault("held_out_margins", {})[question.id] = log_odds.tolist()
            logits = torch.stack([log_odds.mean() for log_odds in predictions])
            labels = logits.new_tensor([question.answer.exact == "yes" for question in batch])
            return torch.nn.functional.binary_cross_entropy_with_logits(logits, labels)

        questions, log = self.train_one_epoch(model, examples, compute_loss, context)
        labels = [question.answer.exact == "yes" for question in questions]
        held_out_log_odds = [log["held_out_margins"][question.id] for question in questions]
        calibration, predictions = fit_calibration(held_out_log_odds, labels)
        tensors = {"calibration": torch.tensor([*calibration.weights, calibration.threshold])}
        metrics = {"held_out_macro_f1": [round(score_predictions(predictions, labels), 4)]}
        return TrainingResult(get_trained_parameters(model.network) | tensors, metrics | log)

    def _compute_log_odds(
        self, model: Seq2Seq, questions: Sequence[BaseQuestion]
    ) -> Sequence[Tensor]:
        """Return, for each question, the log-odds of "yes" on each of its passages."""
        prompts = [self._build_prompts(question)[0] for question in questions]
        log_odds = model.compute_log_odds(list(chain.from_iterable(prompts)), "yes", "no")
        return log_odds.split(list(map(len, prompts)))

    def _build_prompts(self, question: BaseQuestion) -> tuple[list[str], list[Snippet]]:
        """Pack snippets into passages. Return a prompt per passage, and the snippets used."""
        passages: list[list[str]] = [[]]
        sources = []
        for text, snippet in extract_passages(question).items():
            words = text.split()[: self.passage_words]
            if len(passages[-1]) + len(words) > self.passage_words:
                if len(passages) == self.max_passages:
                    break
                passages.append([])
            passages[-1] += words
            sources.append(snippet)
        return [self.format_prompt(question, " ".join(words)) for words in passages], sources

    @keep_loaded
    def _load_trained_model(self, context: Context) -> tuple[Seq2Seq, YesNoCalibration]:
        tensors, calibration = self.load_tensors(context), YesNoCalibration()
        if tensors:
            *weights, threshold = tensors.pop("calibration").tolist()
            calibration = YesNoCalibration(tuple(weights), threshold)
        return self.load_base_model(context).restore_parameters(tensors), calibration

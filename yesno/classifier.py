"""The Aveiro paper's yes/no system: each snippet is classified, and the snippets vote."""

import random
from collections.abc import Sequence
from itertools import batched
from typing import TYPE_CHECKING, Annotated, ClassVar, get_args

from msgspec import Meta

from bioasq.core.errors import InputError
from bioasq.core.records import GoldQuestion, Question, Reply
from bioasq.core.settings import FractionBelowOne, NonNegativeInt, PositiveFraction, PositiveInt
from bioasq.core.text.evidence import extract_passages, select_with_exact_answers
from bioasq.stages.context import Context
from bioasq.stages.trainable import TrainableStage, TrainingResult
from yesno.pairs import augment_pairs, build_balanced_pairs, split_held_out
from yesno.paraphrasing import generate_paraphrases
from yesno.voting import Voting, aggregate_votes, build_reply, score_predictions

if TYPE_CHECKING:
    from yesno.network import PairNetwork

_TOKENS_PER_PAIR = 70


class PairClassifier(TrainableStage, frozen=True, kw_only=True):
    """Settings are described in docs/answers.md. The defaults are system 1's."""

    name: ClassVar[str] = "classifier"
    slots: ClassVar[tuple[str, ...]] = ("yesno",)
    roles: ClassVar[tuple[str, ...]] = ("classifier", "paraphraser")
    inference_settings: ClassVar[tuple[str, ...]] = ("voting", "max_snippets")

    classifier: str | None = None
    paraphraser: str | None = None
    paraphrase: bool = True
    dense: tuple[PositiveInt, ...] = (768,)
    dropout: FractionBelowOne = 0.2
    trained_layers: NonNegativeInt = 0
    learning_rate: PositiveFraction = 0.001
    batch_size: PositiveInt = 64
    epochs: PositiveInt = 15
    held_out: FractionBelowOne = 0.2
    training_snippets: PositiveInt = 4
    max_tokens: Annotated[int, Meta(ge=16, le=512)] = 128
    voting: Voting = "majority"
    max_snippets: PositiveInt = 20

    def answer(self, questions: Sequence[Question], context: Context) -> list[Reply]:
        # The weights' name covers every setting that shapes the network.
        key = self.get_weights(context).path
        network = context.runtime.get_or_load(key, lambda: self._load_trained_network(context))
        predictions = network.predict_probabilities(questions, self.max_snippets)
        return [
            build_reply(
                aggregate_votes(probabilities, self.voting),
                extract_passages(question, self.max_snippets).values(),
            )
            if probabilities
            else Reply()
            for question, probabilities in zip(questions, predictions, strict=True)
        ]

    def get_roles(self) -> Sequence[str]:
        return self.roles if self.paraphrase else ["classifier"]

    def build_examples(self, context: Context) -> list[GoldQuestion]:
        return select_with_exact_answers(context.training, "yesno")

    def estimate_training_seconds(
        self, examples: Sequence[GoldQuestion], context: Context
    ) -> float:
        training, _ = split_held_out(examples, self.held_out)
        token_count = len(build_balanced_pairs(training, self.training_snippets)) * _TOKENS_PER_PAIR
        pass_count = 3 * self.epochs if self.trained_layers else 1 + 3 * self.paraphrase
        seconds = pass_count * self.estimate_inference_seconds("classifier", token_count, context)
        if self.paraphrase and not self.trained_layers:
            seconds += self.estimate_inference_seconds("paraphraser", token_count, context)
        return seconds

    def train_model(self, examples: Sequence[GoldQuestion], context: Context) -> TrainingResult:
        import torch

        from bioasq.models.training.loop import TrainingLog, fit_network, get_trained_parameters

        training, held_out = split_held_out(examples, self.held_out)
        if not (pairs := build_balanced_pairs(training, self.training_snippets)):
            raise InputError(
                f"{self.name} cannot be trained: its {len(training)} training questions all have "
                "the same answer; expected both yes and no. Add a training file, or run `best`."
            )
        paraphrases = {}
        if self.paraphrase:
            texts = [text for pair in pairs for text in (pair.question, pair.snippet)]
            paraphraser = self.locate_model("paraphraser", context)
            paraphrases = generate_paraphrases(texts, paraphraser, context)
        rng = random.Random(self.seed)
        epochs = [augment_pairs(pairs, paraphrases, rng) for _ in range(self.epochs)]
        steps = [
            [batch] for epoch in epochs for batch in batched(epoch, self.batch_size, strict=False)
        ]
        torch.manual_seed(self.seed)
        network = self.load_base_model(context)

        def validate_epoch(step: int, log: TrainingLog) -> None:
            if held_out and step % (len(steps) // self.epochs) == 0:
                probabilities = network.predict_probabilities(held_out, self.training_snippets)
                labels = [question.answer.exact == "yes" for question in held_out]
                for voting in get_args(Voting):
                    predictions = [aggregate_votes(votes, voting) >= 0.5 for votes in probabilities]
                    macro_f1 = round(score_predictions(predictions, labels), 4)
                    log.setdefault(f"held_out_macro_f1_{voting}", []).append(macro_f1)

        groups = [(network.parameters(), self.learning_rate)]
        run = self.describe_run(context, warmup=None)
        log = fit_network(network, groups, steps, network.compute_loss, run, validate_epoch)
        log["held_out_questions"] = sorted(question.id for question in held_out)
        counts = {"pairs": len(pairs), "paraphrases": len(paraphrases)}
        return TrainingResult(get_trained_parameters(network), counts | log)

    def load_base_model(self, context: Context) -> PairNetwork:
        from yesno.network import PairNetwork

        model = self.locate_model("classifier", context)
        settings = self.dense, self.dropout, self.trained_layers, self.max_tokens
        return PairNetwork(model, *settings, context.runtime)

    def _load_trained_network(self, context: Context) -> PairNetwork:
        from bioasq.models.training.loop import restore_parameters

        network = self.load_base_model(context)
        restore_parameters(network, self.load_tensors(context))
        return network

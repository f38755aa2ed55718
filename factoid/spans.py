"""Fine-tunes an extractive reader on BioASQ's answers, and predicts answer spans with it."""

import json
import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import batched
from typing import TYPE_CHECKING, Annotated, ClassVar

from msgspec import Meta

from bioasq.core.records import GoldQuestion, Question
from bioasq.core.settings import PositiveFraction, PositiveInt
from bioasq.core.text.evidence import extract_passages, select_with_exact_answers
from bioasq.models.training.tensors import decode_text_tensor, encode_text_tensor
from bioasq.stages.context import Context
from bioasq.stages.trainable import OptionallyTrainedStage, TrainingResult
from factoid.candidates import ScoredSpans

if TYPE_CHECKING:
    from factoid.network import SpanNetwork

_BATCH_SIZE = 6
# The head is initialized to zero, so it needs larger updates than the pretrained layers.
_HEAD_LEARNING_RATE_FACTOR = 10


class SpanReader(OptionallyTrainedStage, frozen=True, kw_only=True):
    """Trains for one epoch, oldest edition first, on the questions whose windows hold an answer.

    Each question's spans are predicted before its own update, and stored with the weights. That
    gives later stages held-out predictions to train on, without a second reader.
    """

    name: ClassVar[str] = "spans"
    roles: ClassVar[tuple[str, ...]] = ("reader",)
    inference_settings: ClassVar[tuple[str, ...]] = ("max_snippets",)

    reader: str | None = None
    max_tokens: Annotated[int, Meta(ge=32, le=512)] = 256
    max_snippets: PositiveInt = 20
    training_windows: PositiveInt = 2
    trained_layers: PositiveInt = 8
    learning_rate: PositiveFraction = 3e-5

    def build_examples(self, context: Context) -> list[GoldQuestion]:
        return select_with_exact_answers(context.training, "factoid", "list")

    def predict_spans(self, questions: Sequence[Question], context: Context) -> list[ScoredSpans]:
        weights_path = self.get_weights(context).path if self.needs_training(context) else None
        key = self.name, self.locate_model("reader", context), self.max_tokens, weights_path
        network = context.runtime.get_or_load(key, lambda: self._load_trained_network(context))
        return network.predict_spans(questions, self.max_snippets)

    def load_held_out_spans(self, context: Context) -> dict[str, ScoredSpans]:
        """Return the spans predicted during training, by question id."""
        tensors = self.load_tensors(context)
        spans_by_id = json.loads(decode_text_tensor(tensors["readings"])) if tensors else {}
        return {question_id: list(map(tuple, spans)) for question_id, spans in spans_by_id.items()}

    def estimate_training_seconds(
        self, examples: Sequence[GoldQuestion], context: Context
    ) -> float:
        max_length = self.training_windows * self.max_tokens
        lengths = (len(" ".join(extract_passages(question))) // 4 for question in examples)
        token_count = sum(min(length, max_length) for length in lengths)
        return 3 * self.estimate_inference_seconds("reader", token_count, context)

    def train_model(self, examples: Sequence[GoldQuestion], context: Context) -> TrainingResult:
        from bioasq.models.training import loop

        # No dropout: one epoch does not need it, and it would add noise to the stored predictions.
        network = self.load_base_model(context)
        loop.unfreeze_top_layers(network.reader.base_model, self.trained_layers)
        groups = [
            (network.reader.parameters(), self.learning_rate),
            (network.head.parameters(), self.learning_rate * _HEAD_LEARNING_RATE_FACTOR),
        ]
        by_edition = defaultdict(list)
        for question in examples:
            if (example := network.build_example(question, self.training_windows)).entity_masks:
                by_edition[question.edition].append(example)
        rng = random.Random(self.seed)
        shuffled = [item for group in by_edition.values() for item in rng.sample(group, len(group))]
        steps = [[batch] for batch in batched(shuffled, _BATCH_SIZE, strict=False)]
        run = self.describe_run(context)
        log = loop.fit_network(network, groups, steps, network.compute_loss, run)
        tensors = {"readings": encode_text_tensor(json.dumps(log.pop("readings", {})))}
        return TrainingResult(loop.get_trained_parameters(network) | tensors, log)

    def load_base_model(self, context: Context) -> SpanNetwork:
        from factoid.network import SpanNetwork

        return SpanNetwork(self.locate_model("reader", context), self.max_tokens, context.runtime)

    def _load_trained_network(self, context: Context) -> SpanNetwork:
        from bioasq.models.loading import cast_parameters
        from bioasq.models.training.loop import restore_parameters

        network, tensors = self.load_base_model(context), self.load_tensors(context)
        tensors.pop("readings", None)
        restore_parameters(network, tensors)
        return cast_parameters(network, context.runtime.dtype)

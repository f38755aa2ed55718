"""The base of the stages that fine-tune the `judge` model, an instruction-tuned T5, on prompts."""

import random
from collections.abc import Callable, Sequence
from itertools import batched
from typing import TYPE_CHECKING, ClassVar

from bioasq.core.records import BaseQuestion, GoldQuestion
from bioasq.core.settings import PositiveFraction, PositiveInt
from bioasq.stages.context import Context
from bioasq.stages.trainable import OptionallyTrainedStage

if TYPE_CHECKING:
    from torch import Tensor

    from bioasq.models.inference.seq2seq import Seq2Seq
    from bioasq.models.training.loop import TrainingLog

CHARACTERS_PER_TOKEN = 4
_MAX_QUESTION_WORDS = 60
_BATCH_SIZE = 8


class PromptedStage(OptionallyTrainedStage, frozen=True, kw_only=True):
    roles: ClassVar[tuple[str, ...]] = ("judge",)
    template: ClassVar[str]

    judge: str | None = None
    trained_layers: PositiveInt = 6
    learning_rate: PositiveFraction = 1e-4

    def load_base_model(self, context: Context) -> Seq2Seq:
        from bioasq.models.inference.seq2seq import load_seq2seq

        model = load_seq2seq(self.locate_model("judge", context), context.runtime)
        return model.copy_for_training(self.trained_layers)

    def format_prompt(self, question: BaseQuestion, passage: str) -> str:
        body = " ".join(question.body.split()[:_MAX_QUESTION_WORDS])
        return self.template.format(passage=passage, question=body)

    def train_one_epoch(
        self,
        model: Seq2Seq,
        examples: Sequence[GoldQuestion],
        compute_loss: Callable[[Sequence[GoldQuestion], TrainingLog], Tensor],
        context: Context,
    ) -> tuple[list[GoldQuestion], TrainingLog]:
        """Return `examples` in the order of training, and the training log."""
        from bioasq.models.training.loop import fit_network

        shuffled = random.Random(self.seed).sample(examples, len(examples))
        steps = [[batch] for batch in batched(shuffled, _BATCH_SIZE, strict=False)]
        groups = [(model.network.parameters(), self.learning_rate)]
        log = fit_network(model.network, groups, steps, compute_loss, self.describe_run(context))
        return shuffled, log

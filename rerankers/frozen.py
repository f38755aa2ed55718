"""The base of the rerankers that train a small head on the outputs of a frozen encoder."""

import random
import timeit
from collections.abc import Mapping, Sequence
from itertools import batched
from typing import TYPE_CHECKING, Annotated, ClassVar

from msgspec import Meta

from bioasq.core.cache import compute_digest
from bioasq.core.records import Document, GoldQuestion, Question, Ranking
from bioasq.core.settings import PositiveFraction, PositiveInt
from bioasq.search.bm25 import Bm25
from bioasq.stages.context import Context
from bioasq.stages.protocols import for_each_question
from bioasq.stages.trainable import TrainableStage, TrainingResult
from rerankers.encodings import Encoding, HeadInputs
from rerankers.head_dataset import HeadDataset, HeadExample
from rerankers.mining import PAPER_FIRST_STAGE, NegativeMiner, list_judged_questions

if TYPE_CHECKING:
    from torch import Tensor, nn

    from bioasq.models.training.loop import TrainingLog

_MAX_GRADIENT_NORM = 5.0


class FrozenReranker(TrainableStage, frozen=True, kw_only=True):
    """Settings are described in docs/systems.md. Heads are small, and run in fp32 on the CPU."""

    roles: ClassVar[tuple[str, ...]] = ("encoder",)
    is_quantizable: ClassVar[bool] = True

    encoder: str | None = None
    mined_from: Bm25 = PAPER_FIRST_STAGE
    positives: PositiveInt = 4
    negatives: PositiveInt = 8
    max_pairs: PositiveInt = 64_000
    held_out: Annotated[float, Meta(gt=0, lt=1)] = 0.1
    epochs: PositiveInt = 20
    patience: PositiveInt = 2
    batch_questions: PositiveInt = 8
    learning_rate: PositiveFraction = 0.01

    def get_inputs(self, context: Context) -> HeadInputs:
        raise NotImplementedError

    def build_head(self, encoding: Encoding) -> nn.Module:
        """An untrained head for vectors of the width of those in `encoding`."""
        raise NotImplementedError

    def get_snippet_weight(self) -> float:
        return 0.0

    def compute_loss(self, head: nn.Module, batch: Sequence[HeadExample]) -> Tensor:
        from rerankers.losses import compute_head_loss

        return compute_head_loss(head, batch, self.get_snippet_weight())

    @for_each_question
    def rerank(self, question: Question, ranking: Ranking, context: Context) -> Ranking:
        if not (documents := context.corpus.documents(ranking.ids)):
            return Ranking()
        scores, _ = self.predict(question, list(documents.values()), context)
        return Ranking.from_scores(dict(zip(documents, scores.tolist(), strict=True)))

    def predict(
        self, question: Question, documents: list[Document], context: Context
    ) -> tuple[Tensor, Tensor | None]:
        """The scores of `documents`, and the logits of their sentences if the head has any."""
        encoding = self.get_inputs(context).encode(question.body, documents, context)

        def load_head() -> nn.Module:
            head = self.build_head(encoding)
            head.load_state_dict(self.load_tensors(context))
            return head.eval().requires_grad_(False)

        return context.runtime.get_or_load(self, load_head)(encoding)

    def load_base_model(self, context: Context) -> object:
        document = Document("probe", "A title.", "")
        return self.get_inputs(context).encode("A question?", [document], context, store=False)

    def build_examples(self, context: Context) -> list[GoldQuestion]:
        """Only the questions: their documents are mined and encoded when training starts."""
        return list_judged_questions(context)

    def compute_weights_name(self, context: Context) -> str:
        corpus = context.training_context.corpus
        question_by_edition = {question.edition: question for question in context.training}
        scopes = [corpus.get_scope(question) for question in question_by_edition.values()]
        revision = self.locate_model("encoder", context).revision
        # The setting, such as "auto", not the resolved precision: stored names contain it.
        precision = context.workspace.config.precision
        key = compute_digest(
            self.recipe, self, revision, precision, context.training_digest, scopes, corpus.version
        )
        return f"{self.name}-seed{self.seed}-{key[:16]}"

    def estimate(self, context: Context) -> Mapping[str, float]:
        """Mining and encoding are separate tasks, so that they count once for all seeds."""
        if not (seconds_by_task := super().estimate(context)):
            return {}
        return {**self._get_dataset(context).run_probe(context).seconds_by_task, **seconds_by_task}

    def estimate_training_seconds(
        self, examples: Sequence[GoldQuestion], context: Context
    ) -> float:
        probe = self._get_dataset(context).run_probe(context)
        if not (batch := probe.examples[: self.batch_questions]):
            return 0.0
        head = self.build_head(batch[0].encoding)
        # The first pass warms torch up, and early stopping tends to end training about halfway.
        durations = timeit.repeat(
            lambda: self.compute_loss(head, batch).backward(), number=1, repeat=2
        )
        return min(durations) * probe.expected_example_count / len(batch) * self.epochs / 2

    def train_model(self, examples: Sequence[GoldQuestion], context: Context) -> TrainingResult:
        head_examples = self._get_dataset(context).load_examples(context)
        head, log = self.fit_head(head_examples, context)
        log |= {
            "corpus_version": context.training_context.corpus.version,
            "editions": sorted({example.question.edition or 0 for example in head_examples}),
            "pairs": sum(
                example.positive_count * (example.document_count - example.positive_count)
                for example in head_examples
            ),
            "seen_questions": sorted(example.question.id for example in head_examples),
        }
        return TrainingResult(head.state_dict(), log)

    def fit_head(
        self, examples: Sequence[HeadExample], context: Context
    ) -> tuple[nn.Module, TrainingLog]:
        """The head of the epoch with the lowest held-out loss. `seed` also selects that split."""
        import torch

        from bioasq.models.training.loop import EarlyStopping, TrainingRun, fit_network

        rng = random.Random(self.seed)
        shuffled = rng.sample(examples, len(examples))
        held_out_count = min(len(shuffled) - 1, max(1, round(self.held_out * len(shuffled))))
        held_out, training = shuffled[:held_out_count], shuffled[held_out_count:]
        steps = []
        for _ in range(self.epochs):
            rng.shuffle(training)
            steps += [[batch] for batch in batched(training, self.batch_questions, strict=False)]

        def compute_loss(batch: Sequence[HeadExample], _: TrainingLog) -> Tensor:
            return self.compute_loss(head, batch)

        def compute_held_out_loss() -> float:
            batches = batched(held_out, self.batch_questions, strict=False)
            total = sum(len(batch) * self.compute_loss(head, batch).item() for batch in batches)
            return total / held_out_count

        run = TrainingRun(
            f"{self.name}, seed {self.seed}",
            checkpoint_path=None,
            seed=self.seed,
            runtime=context.runtime,
            warmup=None,
            max_gradient_norm=_MAX_GRADIENT_NORM,
            mixed_precision=False,
        )
        stopping = EarlyStopping(compute_held_out_loss, len(steps) // self.epochs, self.patience)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            head = self.build_head(examples[0].encoding)
            groups = [(head.parameters(), self.learning_rate)]
            log = fit_network(head, groups, steps, compute_loss, run, early_stopping=stopping)
        held_out_ids = sorted(example.question.id for example in held_out)
        return head.eval(), log | {"held_out_questions": held_out_ids}

    def _get_dataset(self, context: Context) -> HeadDataset:
        miner = NegativeMiner(self.mined_from, self.positives, self.negatives)
        return HeadDataset(self.name, miner, self.max_pairs, self.get_inputs(context))

"""A cross-encoder, fine-tuned on hard negatives, as a reranker with a cascade."""

import random
from collections.abc import Sequence
from itertools import batched
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, ClassVar

from msgspec import Meta
from msgspec.structs import replace

from bioasq.core.cache import compute_digest
from bioasq.core.errors import InputError
from bioasq.core.records import GoldQuestion, Question, Ranking
from bioasq.core.settings import Fraction, NonNegativeInt, PositiveFraction, PositiveInt
from bioasq.search.bm25 import Bm25
from bioasq.stages.context import Context, memoize
from bioasq.stages.protocols import for_each_question
from bioasq.stages.trainable import OptionallyTrainedStage, TrainingResult
from rerankers.excerpts import extract_excerpts
from rerankers.mining import PAPER_FIRST_STAGE, DocumentGroup, NegativeMiner, list_judged_questions

if TYPE_CHECKING:
    from torch import Tensor

    from bioasq.models.inference.scorer import PairScorer, ScoringNetwork
    from bioasq.models.training.loop import TrainingLog

_QUESTIONS_PER_STEP = 4
_TOKENS_PER_WORD = 1.7
_PROBE_QUESTION_COUNT = 10
# The cost of training in forward passes. Above 3, since narrow layers use the processor poorly.
_TRAINING_COST_FACTOR = 5


class CrossEncoder(OptionallyTrainedStage, frozen=True, kw_only=True):
    """Settings are described in docs/ranking.md."""

    name: ClassVar[str] = "cross-encoder"
    roles: ClassVar[tuple[str, ...]] = ("cross_encoder",)
    inference_settings: ClassVar[tuple[str, ...]] = ("finalists", "excerpt_words")
    is_quantizable: ClassVar[bool] = True

    cross_encoder: str | None = None
    max_tokens: Annotated[int, Meta(ge=32)] = 512
    finalists: NonNegativeInt = 20
    excerpt_words: PositiveInt = 40
    mined_from: Bm25 = replace(PAPER_FIRST_STAGE, depth=30)
    positives: PositiveInt = 2
    negatives: PositiveInt = 4
    max_questions: PositiveInt = 4000
    epochs: PositiveInt = 1
    doubt: Fraction = 0.3
    learning_rate: PositiveFraction = 3e-5

    @property
    def _miner(self) -> NegativeMiner:
        return NegativeMiner(self.mined_from, self.positives, self.negatives)

    @for_each_question
    def rerank(self, question: Question, ranking: Ranking, context: Context) -> Ranking:
        """Score an excerpt of every candidate, then the full text of the top `finalists`."""
        documents = context.corpus.documents(ranking.ids)
        scores: dict[str, float] = {}
        finalist_ids = list(documents)
        if 0 < self.finalists < len(documents):
            excerpts = extract_excerpts(question, documents.values(), self.excerpt_words, context)
            excerpt_scores = self.score_texts(question.body, excerpts, context)
            scores |= zip(documents, excerpt_scores, strict=True)
            finalist_ids = list(Ranking.from_scores(scores).ids[: self.finalists])
        texts = [documents[doc_id].prose for doc_id in finalist_ids]
        scores |= zip(finalist_ids, self.score_texts(question.body, texts, context), strict=True)
        return Ranking.from_scores(scores)

    def score_texts(self, question: str, texts: Sequence[str], context: Context) -> list[float]:
        """Log-odds of relevance. The cache shares each pair between depths, systems and stages."""
        revision = self.locate_model("cross_encoder", context).revision
        scorer_key = revision, self._read_weights_checksum(context), self.get_precision(context)
        keys = [compute_digest(scorer_key, self.max_tokens, question, text) for text in texts]

        def score_missing(indices: list[int]) -> list[float]:
            missing = [texts[index] for index in indices]
            return self.load_scorer(context).score(question, missing, self.max_tokens)

        return context.workspace.cache.get_or_compute("pairs", keys, float, score_missing)

    def load_scorer(self, context: Context) -> PairScorer:
        from bioasq.models.inference.scorer import PairScorer
        from bioasq.models.training.loop import restore_parameters

        def build_network() -> ScoringNetwork:
            network = self.load_base_model(context)
            restore_parameters(network, self.load_tensors(context))
            return network

        model = self.locate_model("cross_encoder", context)
        checksum = self._read_weights_checksum(context)
        return context.runtime.get_or_load(
            (PairScorer, model, checksum),
            lambda: PairScorer(model, checksum, build_network, context.runtime),
        )

    def build_examples(self, context: Context) -> list[GoldQuestion]:
        """The newest questions, each with those of its gold documents that the corpus holds.

        A corpus update that does not change them therefore causes no retraining.
        """
        if not (questions := list_judged_questions(context)):
            return []
        gold_ids = [doc_id for question in questions for doc_id in question.documents]
        indexed_ids = context.training_context.corpus.filter_visible(gold_ids, None)
        return [
            GoldQuestion(question.id, question.body, documents=doc_ids, edition=question.edition)
            for question in questions
            if (doc_ids := tuple(filter(indexed_ids.__contains__, question.documents)))
        ][: self.max_questions]

    def load_base_model(self, context: Context) -> ScoringNetwork:
        from bioasq.models.inference.scorer import ScoringNetwork

        seed = self.seed if self.needs_training(context) else None
        return ScoringNetwork(self.locate_model("cross_encoder", context), seed)

    def estimate_training_seconds(
        self, examples: Sequence[GoldQuestion], context: Context
    ) -> float:
        doc_ids = [question.documents[0] for question in examples[:100]]
        documents = context.training_context.corpus.documents(doc_ids).values()
        mean_words = fmean(len(document.prose.split()) for document in documents)
        pair_count = self.epochs * len(examples) * (self.positives + self.negatives)
        token_count = pair_count * min(self.max_tokens, _TOKENS_PER_WORD * mean_words)
        forward_seconds = self.estimate_inference_seconds("cross_encoder", token_count, context)
        sample = tuple(examples[:_PROBE_QUESTION_COUNT])
        _, mining_seconds = self._miner.time_mining(sample, context)
        mining_seconds *= len(examples) / len(sample)
        return mining_seconds + _TRAINING_COST_FACTOR * forward_seconds

    def train_model(self, examples: Sequence[GoldQuestion], context: Context) -> TrainingResult:
        import torch

        from bioasq.models.batching import iter_padded_batches
        from bioasq.models.tokens import Tokenizer, split_encoding
        from bioasq.models.training.loop import fit_network, get_trained_parameters
        from rerankers.losses import compute_generalized_cross_entropy

        runtime, corpus = context.runtime, context.training_context.corpus
        # It stays in evaluation mode, since so few epochs need no dropout.
        network = self.load_base_model(context).to(runtime.device)
        network.transformer.get_input_embeddings().requires_grad_(False)
        tokenizer = Tokenizer(self.locate_model("cross_encoder", context))
        pad_token_id = tokenizer.pad_token_id if network.supports_padding else None

        def compute_loss(groups: Sequence[DocumentGroup], log: TrainingLog) -> Tensor:
            sequences, sizes = [], []
            for group in groups:
                documents = corpus.documents(group.positives + group.negatives).values()
                texts = [document.prose for document in documents]
                encoded = tokenizer.encode_pairs(group.question.body, texts, self.max_tokens)
                sequences += split_encoding(encoded)
                sizes += [len(group.positives), len(group.negatives)]
            logits: dict[int, Tensor] = {}
            for indices, inputs in iter_padded_batches(sequences, pad_token_id, runtime):
                logits |= zip(indices, network(**inputs)[1][:, 0].float(), strict=True)
            scores = torch.stack([logits[index] for index in range(len(sequences))]).split(sizes)
            losses = [
                compute_generalized_cross_entropy(positive_scores, negative_scores, self.doubt)
                for positive_scores, negative_scores in batched(scores, 2, strict=True)
            ]
            return torch.stack(losses).mean()

        groups = self._sample_groups(examples, context)
        steps = [[batch] for batch in batched(groups, _QUESTIONS_PER_STEP, strict=False)]
        learning_rates = [(network.parameters(), self.learning_rate)]
        log = fit_network(network, learning_rates, steps, compute_loss, self.describe_run(context))
        log["training_precision"] = runtime.precision
        return TrainingResult(get_trained_parameters(network), log)

    def _sample_groups(
        self, questions: Sequence[GoldQuestion], context: Context
    ) -> list[DocumentGroup]:
        """The groups of all epochs in training order. Each epoch samples other documents."""
        rng, groups = random.Random(self.seed), []
        rankings = list(self._miner.iter_candidates(questions, context))
        for epoch in range(self.epochs):
            sampled = [
                self._miner.sample_group(question, ranking, f"{self.seed} {epoch}")
                for question, ranking in zip(questions, rankings, strict=True)
            ]
            groups += [group for group in rng.sample(sampled, len(sampled)) if group.pair_count]
        if not groups:
            raise InputError(
                f"{self.name} cannot be trained: none of its {len(questions)} training questions "
                "has both gold and other documents among its candidates. Index more documents, or "
                "set fine_tune = false."
            )
        return groups

    @memoize
    def _read_weights_checksum(self, context: Context) -> str | None:
        """None only for the pretrained model, whose cached scores are keyed on None."""
        if not self.needs_training(context):
            return None
        weights = self.get_weights(context)
        if (checksum := weights.read_checksum()) is None:
            raise InputError(
                f"{self.name} is not trained: {weights.card_path} is missing or corrupt. "
                "Run `bioasq train`, or set fine_tune = false."
            )
        return checksum

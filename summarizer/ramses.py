"""The RAMSES stage: its settings, its training, and abstractive ideal answers."""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import batched
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from msgspec import Meta

from bioasq.core.errors import InputError
from bioasq.core.measures.rouge import RougeReferences
from bioasq.core.records import BaseQuestion, Question, Reply, Snippet
from bioasq.core.settings import NonNegativeInt, PositiveFraction, PositiveInt
from bioasq.core.text.evidence import extract_passages, sort_oldest_first, strip_markup
from bioasq.core.text.ideal import has_sentence_end, strip_yes_no
from bioasq.core.text.sentences import split_sentence_texts
from bioasq.stages.context import Context
from bioasq.stages.trainable import TrainableStage, TrainingResult
from summarizer.clusters import DocumentCluster, Summary
from summarizer.design import RamsesDesign
from summarizer.files import read_clusters
from summarizer.sentences import is_complete_sentence

if TYPE_CHECKING:
    from summarizer.network import RamsesNetwork

type _Batch = Sequence[DocumentCluster]
TokenCount = Annotated[int, Meta(ge=8)]
# Shuffled examples are sorted by length within buckets of this many batches, to reduce padding.
_BATCHES_PER_BUCKET = 64
_LENGTH_SETTINGS = {"max_tokens": "encoder", "target_tokens": "decoder", "max_length": "decoder"}


class Ramses(TrainableStage, frozen=True, kw_only=True):
    """Settings are described in docs/ideal-answers.md."""

    name: ClassVar[str] = "ramses"
    slots: ClassVar[tuple[str, ...]] = ("ideal",)
    roles: ClassVar[tuple[str, ...]] = ("embedder", "generator")
    inference_settings: ClassVar[tuple[str, ...]] = (
        *("k", "beams", "min_length", "max_length", "length_penalty", "no_repeat_ngram_size"),
        # These two select the examples, which are themselves in the key.
        *("trained_on", "max_examples"),
    )

    embedder: str | None = None
    generator: str | None = None
    design: RamsesDesign = RamsesDesign()
    documents: Literal["snippets", "abstracts"] = "snippets"
    max_documents: PositiveInt = 30
    max_tokens: TokenCount = 256
    trained_on: str | None = None
    max_examples: PositiveInt | None = None
    training_k: PositiveInt = 3
    target_tokens: TokenCount = 128
    epochs: PositiveInt = 1
    dropout: bool = False
    batch_size: PositiveInt = 4
    accumulation: PositiveInt = 2
    learning_rate: PositiveFraction = 3e-5
    k: PositiveInt = 3
    beams: PositiveInt = 4
    min_length: NonNegativeInt = 16
    max_length: TokenCount = 128
    length_penalty: Annotated[float, Meta(ge=-10, le=10)] = 1.0
    no_repeat_ngram_size: NonNegativeInt = 4

    def __post_init__(self) -> None:
        if self.min_length > self.max_length:
            raise ValueError(
                f"min_length is {self.min_length}; expected at most max_length, {self.max_length}"
            )

    def answer(self, questions: Sequence[Question], context: Context) -> list[Reply]:
        replies = []
        for question in questions:
            documents = self._collect_documents(question, context)
            cluster = DocumentCluster(question.id, question.body, tuple(documents))
            summary, snippets = self.summarize(cluster, context), list(documents.values())
            sources = tuple(snippet for index in summary.documents for snippet in snippets[index])
            replies.append(Reply(ideal=(drop_truncated_sentence(summary.text),), sources=sources))
        return replies

    def summarize(self, cluster: DocumentCluster, context: Context) -> Summary:
        if not cluster.documents:
            return Summary()
        return self.get_network(context).summarize(cluster, self.k, **self.generation_options)

    @property
    def generation_options(self) -> dict[str, Any]:
        """Keyword arguments for transformers' `generate`."""
        return {
            "num_beams": self.beams,
            "min_length": self.min_length,
            "max_length": self.max_length,
            "length_penalty": self.length_penalty if self.beams > 1 else 1.0,
            "no_repeat_ngram_size": self.no_repeat_ngram_size,
            # A checkpoint's values for these would override min_length and max_length.
            "min_new_tokens": None,
            "max_new_tokens": None,
            # BART's default stops once any num_beams hypotheses end, even before the best one.
            "early_stopping": False,
        }

    def dependencies(self, context: Context) -> Mapping[str, Any]:
        corpus = {"corpus": context.corpus.version} if self.documents == "abstracts" else {}
        return {**super().dependencies(context), **corpus}

    def build_examples(self, context: Context) -> list[DocumentCluster]:
        if self.trained_on:
            path = context.workspace.root / self.trained_on
            return read_clusters(path, with_targets=True)[: self.max_examples]
        clusters: list[DocumentCluster] = []
        for question in reversed(sort_oldest_first(context.training)):
            targets = [strip_markup(text) for text in question.answer.ideal]
            if question.type == "yesno":
                targets = list(map(strip_yes_no, targets))
            if not (targets := list(filter(None, targets))):
                continue
            if documents := tuple(self._collect_documents(question, context.training_context)):
                # The target that overlaps most with the documents teaches the least hallucination.
                evidence = RougeReferences([" ".join(documents)])
                target = max(targets, key=lambda text: evidence.score_rouge2(text).precision)
                clusters.append(DocumentCluster(question.id, question.body, documents, target))
            if len(clusters) == self.max_examples:
                break
        return clusters

    def estimate_training_seconds(
        self, examples: Sequence[DocumentCluster], context: Context
    ) -> float:
        def estimate_tokens(cluster: DocumentCluster) -> float:
            lengths = [len(cluster.context + document) / 4 for document in cluster.documents]
            lengths = [sum(lengths)] if self.design.joined else lengths[: self.training_k]
            target_length = min(len(cluster.target) / 4, self.target_tokens)
            # An input token passes through half of the generator; a target token also its LM head.
            return sum(min(length, self.max_tokens) / 2 + target_length for length in lengths)

        token_count = self.epochs * sum(map(estimate_tokens, examples))
        return 4 * self.estimate_inference_seconds("generator", token_count, context)

    def train_model(self, examples: Sequence[DocumentCluster], context: Context) -> TrainingResult:
        from bioasq.models.training.loop import fit_network, get_trained_parameters

        network = self.load_base_model(context)
        network.generator.train(self.dropout)
        log = fit_network(
            network,
            [(network.parameters(), self.learning_rate)],
            list(batched(self._iter_batches(examples), self.accumulation, strict=False)),
            lambda batch, _: network.compute_loss(batch, self.training_k, self.target_tokens),
            self.describe_run(context),
        )
        return TrainingResult(get_trained_parameters(network), log)

    def get_network(self, context: Context) -> RamsesNetwork:
        """Return the trained network, which stages with different decoding settings share."""
        key = self.get_weights(context).path
        network = context.runtime.get_or_load(key, lambda: self._load_trained_network(context))
        self._check_lengths(network, context)
        return network

    def load_base_model(self, context: Context) -> RamsesNetwork:
        from summarizer.network import RamsesNetwork

        embedder, generator = (self.locate_model(role, context) for role in self.roles)
        network = RamsesNetwork(embedder, generator, self.design, self.max_tokens, context.runtime)
        self._check_lengths(network, context)
        return network

    def _load_trained_network(self, context: Context) -> RamsesNetwork:
        from bioasq.models.loading import cast_parameters
        from bioasq.models.training.loop import restore_parameters

        network = self.load_base_model(context)
        restore_parameters(network, self.load_tensors(context))
        return cast_parameters(network, context.runtime.dtype)

    def _check_lengths(self, network: RamsesNetwork, context: Context) -> None:
        for setting, stack in _LENGTH_SETTINGS.items():
            if (length := getattr(self, setting)) > (limit := network.get_max_positions(stack)):
                raise InputError(
                    f"The model {self.locate_model('generator', context).name} accepts at most "
                    f"{limit} tokens. Lower {setting} from {length}."
                )

    def _iter_batches(self, examples: Sequence[DocumentCluster]) -> Iterator[_Batch]:
        rng = random.Random(self.seed)
        for _ in range(self.epochs):
            shuffled = rng.sample(examples, len(examples))
            epoch: list[_Batch] = []
            for bucket in batched(shuffled, _BATCHES_PER_BUCKET * self.batch_size, strict=False):
                by_length = sorted(bucket, key=lambda cluster: len(cluster.target))
                epoch += batched(by_length, self.batch_size, strict=False)
            yield from rng.sample(epoch, len(epoch))

    def _collect_documents(
        self, question: BaseQuestion, context: Context
    ) -> dict[str, list[Snippet]]:
        """Map the text of each input document to the snippets that the record cites for it."""
        if self.documents == "snippets":
            passages = extract_passages(question, self.max_documents)
            return {text: [snippet] for text, snippet in passages.items()}
        cited_ids = [snippet.document for snippet in question.snippets]
        doc_ids = list(dict.fromkeys([*question.documents, *cited_ids]))[: self.max_documents]
        return {
            strip_markup(document.text): [
                snippet for snippet in question.snippets if snippet.document == doc_id
            ]
            for doc_id, document in context.corpus.documents(doc_ids).items()
        }


def drop_truncated_sentence(text: str) -> str:
    """Drop a last sentence that `max_length` cut off. A lone sentence may lack its period."""
    *leading, last = split_sentence_texts(text) or [""]
    is_complete = has_sentence_end(last) or (not leading and is_complete_sentence(last))
    return text if is_complete else " ".join(leading)

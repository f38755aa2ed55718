"""The encoded training examples of a head. All seeds share one mining and one encoding pass."""

import time
from typing import NamedTuple

from msgspec import Struct

from bioasq.core.cache import compute_digest
from bioasq.core.errors import InputError
from bioasq.core.progress import track_progress
from bioasq.core.records import GoldQuestion
from bioasq.stages.context import Context, memoize
from rerankers.encodings import Encoding, HeadInputs
from rerankers.mining import DocumentGroup, NegativeMiner, list_judged_questions

_PROBE_QUESTION_COUNT = 12


class HeadExample(NamedTuple):
    """The encoded documents of one question, of which the first `positive_count` are gold."""

    question: GoldQuestion
    positive_count: int
    encoding: Encoding

    @property
    def document_count(self) -> int:
        return len(self.encoding["counts"])


class DatasetProbe(NamedTuple):
    """A few examples, with estimates for the whole dataset."""

    examples: list[HeadExample]
    expected_example_count: float
    seconds_by_task: dict[str, float]


class HeadDataset(Struct, frozen=True):
    stage_name: str
    miner: NegativeMiner
    max_pairs: int
    inputs: HeadInputs

    @memoize
    def load_examples(self, context: Context) -> list[HeadExample]:
        groups = self.miner.mine_groups(self.max_pairs, context)
        self._check_group_count(len(groups))
        examples = []
        with track_progress(f"Encoding {self.inputs.cache_kind}", len(groups)) as advance:
            for group in groups:
                examples.append(self._encode_group(group, context))
                advance(1)
        return examples

    @memoize
    def run_probe(self, context: Context) -> DatasetProbe:
        """Time a few questions. They are not stored, which would bias the next estimate."""
        questions = list_judged_questions(context)
        gold_ids = [doc_id for question in questions for doc_id in question.documents]
        if not context.training_context.corpus.filter_visible(gold_ids, None):
            self._check_group_count(0)
        # Only these surely fit under `max_pairs`, and so are in the cache after any training.
        max_group_pairs = self.miner.max_positives * self.miner.max_negatives
        eligible = questions[: max(1, self.max_pairs // max_group_pairs)]
        sample = tuple(eligible[:: max(1, len(eligible) // _PROBE_QUESTION_COUNT)])
        groups, mining_seconds = self.miner.time_mining(sample, context)
        if len(sample) == len(questions):
            self._check_group_count(len(groups))
        # Loaded before the timer starts.
        self.inputs.load_encoder(context)
        start_time = time.perf_counter()
        examples = [self._encode_group(group, context, store=False) for group in groups]
        encoding_seconds = time.perf_counter() - start_time
        pair_count = max(1, sum(group.pair_count for group in groups))
        scale = min(len(questions) / len(sample), self.max_pairs / pair_count)
        seconds_by_task = {
            f"search {compute_digest(self.miner, self.max_pairs)}": mining_seconds * scale,
            f"encode {compute_digest(self)}": encoding_seconds * scale,
        }
        return DatasetProbe(examples, len(examples) * scale, seconds_by_task)

    def _encode_group(
        self, group: DocumentGroup, context: Context, store: bool = True
    ) -> HeadExample:
        doc_ids = group.positives + group.negatives
        documents_by_id = context.training_context.corpus.documents(doc_ids)
        documents = [documents_by_id[doc_id] for doc_id in doc_ids]
        encoding = self.inputs.encode(group.question.body, documents, context, store)
        labels = self.inputs.build_labels(group.question, documents)
        return HeadExample(group.question, len(group.positives), encoding | labels)

    def _check_group_count(self, group_count: int) -> None:
        """One question is needed to train on, and one to hold out."""
        if group_count < 2:
            raise InputError(
                f"{self.stage_name} cannot be trained: the number of training questions with both "
                f"gold and other documents among their candidates is {group_count}; expected at "
                "least 2. Index the PubMed baseline that holds their gold documents (`bioasq "
                "doctor` shows how many are indexed), or run a system without it."
            )

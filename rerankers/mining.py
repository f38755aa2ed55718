"""Training data: gold documents and hard negatives from BM25, and labels for sentences."""

import random
import time
from collections.abc import Iterator, Sequence
from itertools import batched

from msgspec import Struct
from msgspec.structs import replace

from bioasq.core.cache import compute_digest
from bioasq.core.progress import track_progress
from bioasq.core.records import Document, GoldQuestion, Ranking, Snippet
from bioasq.core.text.sentences import count_overlap
from bioasq.search.bm25 import Bm25
from bioasq.stages.context import Context, memoize

PAPER_FIRST_STAGE = Bm25(k1=0.6, b=0.6, fb_docs=2, fb_terms=16, original_query_weight=0.9)
_QUESTIONS_PER_BATCH = 32


class DocumentGroup(Struct, frozen=True):
    """Document ids for one question. Each positive forms a training pair with each negative."""

    question: GoldQuestion
    positives: tuple[str, ...]
    negatives: tuple[str, ...]

    @property
    def pair_count(self) -> int:
        return len(self.positives) * len(self.negatives)


class NegativeMiner(Struct, frozen=True):
    """Has no seed, so that all seeds of a reranker share its groups and their encodings."""

    first_stage: Bm25
    max_positives: int
    max_negatives: int

    @memoize
    def mine_groups(self, max_pairs: int, context: Context) -> list[DocumentGroup]:
        """Groups with up to `max_pairs` pairs in total, from the newest editions."""
        questions, groups, pair_count = list_judged_questions(context), [], 0
        rankings = self.iter_candidates(questions, context)
        for group in map(self.sample_group, questions, rankings, strict=True):
            pair_count += group.pair_count
            if pair_count > max_pairs:
                break
            groups.append(group)
        return [group for group in groups if group.pair_count]

    @memoize
    def time_mining(
        self, questions: tuple[GoldQuestion, ...], context: Context
    ) -> tuple[list[DocumentGroup], float]:
        """The groups that have pairs, and the seconds that they took. Nothing is stored."""
        # The first search also starts Java.
        self.first_stage.retrieve([questions[0].to_question()], context.training_context)
        start_time = time.perf_counter()
        rankings = self._retrieve(questions, context, store=False)
        groups = map(self.sample_group, questions, rankings, strict=True)
        return [group for group in groups if group.pair_count], time.perf_counter() - start_time

    def iter_candidates(
        self, questions: Sequence[GoldQuestion], context: Context
    ) -> Iterator[Ranking]:
        with track_progress("Finding hard negatives", len(questions)) as advance:
            for batch in batched(questions, _QUESTIONS_PER_BATCH, strict=False):
                yield from self._retrieve(batch, context)
                advance(len(batch))

    def sample_group(
        self, question: GoldQuestion, ranking: Ranking, salt: str = ""
    ) -> DocumentGroup:
        """A random sample of `ranking`, seeded by the question's id and `salt`."""
        gold_ids = set(question.documents)
        positives = [doc_id for doc_id in ranking.ids if doc_id in gold_ids]
        negatives = [doc_id for doc_id in ranking.ids if doc_id not in gold_ids]
        rng = random.Random(question.id + salt)
        rng.shuffle(positives)
        rng.shuffle(negatives)
        return DocumentGroup(
            question, tuple(positives[: self.max_positives]), tuple(negatives[: self.max_negatives])
        )

    def _retrieve(
        self, questions: Sequence[GoldQuestion], context: Context, store: bool = True
    ) -> list[Ranking]:
        corpus = context.training_context.corpus
        queries = [(corpus.get_scope(question), question.body) for question in questions]
        keys = [compute_digest(self.first_stage, corpus.version, *query) for query in queries]

        def retrieve_missing(indices: list[int]) -> list[Ranking]:
            missing = [questions[index].to_question() for index in indices]
            return self.first_stage.retrieve(missing, context.training_context)

        cache = context.workspace.cache
        return cache.get_or_compute("negatives", keys, Ranking, retrieve_missing, store=store)


@memoize
def list_judged_questions(context: Context) -> list[GoldQuestion]:
    """The training questions with gold documents: newest edition first, shuffled within each."""
    return sorted(
        (question for question in context.training if question.documents),
        key=lambda question: (-(question.edition or 0), compute_digest(question.id)),
    )


def label_sentences(
    sentences: Sequence[Snippet], document: Document, question: GoldQuestion
) -> list[bool]:
    """Whether each sentence is mostly inside a gold snippet, or contains most of one."""
    gold_snippets = []
    for snippet in question.snippets:
        if snippet.document == document.id:
            # Offsets in older editions are often wrong, so they are only the fallback.
            text = snippet.text.strip()
            begin = document.section(snippet.section).find(text) if text else -1
            relocated = replace(snippet, begin=begin, end=begin + len(text))
            gold_snippets.append(relocated if begin >= 0 else snippet)
    return [
        any(
            2 * count_overlap(sentence, snippet) > min(len(sentence.text), len(snippet.text))
            for snippet in gold_snippets
        )
        for sentence in sentences
    ]

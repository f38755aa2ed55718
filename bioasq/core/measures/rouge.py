"""ROUGE-2 and ROUGE-SU4 as ROUGE-1.5.5 computes them with `-n 2 -2 4 -u`, without stemming."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from bioasq.core.measures.overlap import OverlapScores, compute_overlap_scores

_TOKEN = re.compile(r"[a-z0-9]+")
_MAX_SKIPPED_WORDS = 4

type NgramCounts = Counter[object]


class RougeReferences:
    """A question's ideal answers, counted once and then compared with any number of answers."""

    def __init__(self, texts: Sequence[str]) -> None:
        references = [tokenize(text) for text in texts if text.strip()]
        self._bigrams = _NgramIndex(_count_bigrams, references)
        self._skip_bigrams = _NgramIndex(_count_skip_bigrams, references)

    def score_rouge2(self, answer: str) -> OverlapScores:
        return self._bigrams.score(tokenize(answer))

    def score_rouge_su4(self, answer: str) -> OverlapScores:
        return self._skip_bigrams.score(tokenize(answer))


def tokenize(text: str) -> list[str]:
    """Runs of letters and digits. Non-ASCII characters are deleted, and do not split words."""
    return _TOKEN.findall(text.encode("ascii", "ignore").decode().lower())


def _count_bigrams(words: list[str]) -> NgramCounts:
    return Counter(pairwise(words))


def _count_skip_bigrams(words: list[str]) -> NgramCounts:
    # ROUGE-1.5.5 omits the last word's unigram.
    counts: NgramCounts = Counter(words[:-1])
    for distance in range(1, _MAX_SKIPPED_WORDS + 2):
        counts.update(zip(words, words[distance:], strict=False))
    return counts


class _NgramIndex:
    """Matches are clipped to each reference's counts, and summed over the references."""

    def __init__(
        self, count_ngrams: Callable[[list[str]], NgramCounts], references: list[list[str]]
    ) -> None:
        self._count_ngrams = count_ngrams
        self._reference_count = len(references)
        # The number of references with each occurrence, so that one lookup serves all of them.
        self._frequencies: NgramCounts = Counter()
        for words in references:
            self._frequencies.update(_list_occurrences(count_ngrams(words)))
        self._ngram_count = self._frequencies.total()

    def score(self, words: list[str]) -> OverlapScores:
        occurrences = _list_occurrences(self._count_ngrams(words))
        hit_count = sum(filter(None, map(self._frequencies.get, occurrences)))
        predicted_count = self._reference_count * len(occurrences)
        return compute_overlap_scores(hit_count, predicted_count, self._ngram_count)


def _list_occurrences(counts: NgramCounts) -> list[object]:
    """A distinct key for every occurrence: the n-gram, then (n-gram, 1), (n-gram, 2)..."""
    repeats = [(ngram, i) for ngram, count in counts.items() if count > 1 for i in range(1, count)]
    return [*counts, *repeats]

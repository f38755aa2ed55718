"""The snippet measures of one question. They compare offsets and never text.

The official evaluator reads an end offset as inclusive although the gold's are exclusive, so
every span counts one character more than its text has.
"""

from collections import defaultdict
from collections.abc import Sequence

from bioasq.core.measures.documents import RankingScores
from bioasq.core.measures.overlap import compute_overlap_scores
from bioasq.core.records import MAX_SNIPPETS, Snippet

# The abstract's section name in editions 1 and 2.
LEGACY_ABSTRACT = "sections.0"


def score_snippets(snippets: Sequence[Snippet], gold: Sequence[Snippet]) -> RankingScores:
    """Character precision, recall and F1, and average precision, which can exceed 1."""
    gold = merge_overlapping_snippets(gold)
    gold_by_document = defaultdict(list)
    for snippet in gold:
        gold_by_document[snippet.document].append(snippet)
    overlap_length = total_length = 0
    precision_sum = 0.0
    for snippet in merge_overlapping_snippets(snippets):
        total_length += _get_length(snippet)
        # A rank is relevant if its document has any gold snippet, overlapping or not.
        if gold_snippets := gold_by_document.get(snippet.document):
            overlap_length += sum(_count_overlap(snippet, other) for other in gold_snippets)
            precision_sum += overlap_length / total_length if total_length else 0.0
    overlap = compute_overlap_scores(overlap_length, total_length, sum(map(_get_length, gold)))
    return RankingScores(*overlap, precision_sum / min(MAX_SNIPPETS, len(gold)) if gold else 0.0)


def merge_overlapping_snippets(snippets: Sequence[Snippet]) -> list[Snippet]:
    """Merge spans that have an offset in common, transitively, at the earliest of their ranks."""
    sections: dict[tuple[str, str], dict[int, Snippet]] = defaultdict(dict)
    for rank, snippet in enumerate(snippets):
        spans = sections[snippet.document, snippet.section]
        for earlier_rank in [key for key, span in spans.items() if _is_overlapping(snippet, span)]:
            other = spans.pop(earlier_rank)
            begin, end = min(snippet.begin, other.begin), max(snippet.end, other.end)
            snippet = Snippet(snippet.document, snippet.section, begin, end, "")
            rank = min(rank, earlier_rank)
        spans[rank] = snippet
    by_rank = {rank: snippet for spans in sections.values() for rank, snippet in spans.items()}
    return [by_rank[rank] for rank in sorted(by_rank)]


def _count_overlap(snippet: Snippet, gold: Snippet) -> int:
    """The number of characters common to two snippets of one document."""
    # The legacy section name matches the current one in this direction only.
    is_legacy_match = snippet.section == LEGACY_ABSTRACT and gold.section == "abstract"
    if (is_legacy_match or snippet.section == gold.section) and _is_overlapping(snippet, gold):
        return min(snippet.end, gold.end) - max(snippet.begin, gold.begin) + 1
    return 0


def _is_overlapping(first: Snippet, second: Snippet) -> bool:
    return first.begin <= second.end and second.begin <= first.end


def _get_length(snippet: Snippet) -> int:
    return snippet.end - snippet.begin + 1

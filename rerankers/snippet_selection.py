"""From each sentence's probability of being gold to the snippets with the best expected F1."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from bioasq.core.records import MAX_SNIPPETS, Document, Snippet

# Sentences that are further apart are not merged into one snippet.
_MAX_GAP_CHARACTERS = 3


def select_snippets(
    sentences: Sequence[Snippet],
    probabilities: Sequence[float],
    documents: Mapping[str, Document],
    gold_fraction: float,
) -> list[Snippet]:
    """Add the likeliest sentences while each raises the F1 of the expected character counts.

    `sentences` are in reading order, and are expected to hold `gold_fraction` of all gold text.
    Adjacent sentences are merged, so that they count once against `MAX_SNIPPETS`.
    """
    expected_gold = [
        probability * len(sentence.text)
        for probability, sentence in zip(probabilities, sentences, strict=True)
    ]
    # F1 = 2 * overlap / total_length, where total_length adds the gold and the selected text.
    overlap, total_length = 0.0, sum(expected_gold) / gold_fraction
    selected: list[int] = []
    for index in sorted(range(len(sentences)), key=lambda index: -probabilities[index]):
        # A sentence raises F1 only if its probability is above F1 / 2.
        if selected and probabilities[index] * total_length <= overlap:
            break
        if len(_group_adjacent([*selected, index], sentences)) <= MAX_SNIPPETS:
            selected.append(index)
            overlap += expected_gold[index]
            total_length += len(sentences[index].text)
    windows = _group_adjacent(selected, sentences)
    windows.sort(key=lambda window: -max(probabilities[index] for index in window))
    return [
        _merge_span(sentences[window[0]], sentences[window[-1]], documents) for window in windows
    ]


def _group_adjacent(indices: Sequence[int], sentences: Sequence[Snippet]) -> list[list[int]]:
    windows: list[list[int]] = []
    for index in sorted(indices):
        if not (windows and _are_adjacent(sentences[windows[-1][-1]], sentences[index])):
            windows.append([])
        windows[-1].append(index)
    return windows


def _are_adjacent(first: Snippet, second: Snippet) -> bool:
    is_same_section = (first.document, first.section) == (second.document, second.section)
    return is_same_section and second.begin - first.end <= _MAX_GAP_CHARACTERS


def _merge_span(first: Snippet, last: Snippet, documents: Mapping[str, Document]) -> Snippet:
    text = documents[first.document].section(first.section)[first.begin : last.end]
    return replace(first, end=last.end, text=text)

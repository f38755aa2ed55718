"""The features of the extractive stage. Stored trees depend on the order of the columns."""

import math
import re
from collections import Counter
from itertools import pairwise
from typing import get_args

import numpy as np

from bioasq.core.measures.rouge import tokenize
from bioasq.core.records import BaseQuestion, QuestionType
from bioasq.core.text.ideal import get_key_entries, mentions_entry
from summarizer.sentences import Bigram, CandidateSentence

_STEM_LENGTH = 6
_NO_MATCH_POSITION = 60
_CUES = [
    re.compile(pattern)
    for pattern in (
        r"\b(?:[Ww]e|[Oo]ur)\b",
        r"\b(?:is|are) (?:an?|the|one)\b",
        r"\b(?:is|are|has|have|can)\b",
        r"\b(?:was|were)\b",
        r"\b(?:not|no)\b",
        r"\b(?:aim|purpose|objective|whether|To)\b",
        r"^(?:It|This|These|They|The)\b",
        r"\b(?:includ\w+|such as|consist\w*|characteri[sz]ed|caused)\b",
    )
]


def compute_sentence_features(
    question: BaseQuestion, sentences: list[CandidateSentence]
) -> np.ndarray:
    """The first three columns are question coverage, exact-answer coverage and position."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    def extract_stems(words: list[str]) -> set[str]:
        return {word[:_STEM_LENGTH] for word in words if word not in ENGLISH_STOP_WORDS}

    query, entries, count = tokenize(question.body), get_key_entries(question), len(sentences)
    query_stems, query_bigrams = extract_stems(query), set(pairwise(query))
    stem_sets = [extract_stems(sentence.words) for sentence in sentences]
    stem_counts = Counter(stem for stems in stem_sets for stem in stems)
    bigram_counts = Counter(bigram for sentence in sentences for bigram in set(sentence.bigrams))
    idf = {stem: math.log(1 + count / (1 + stem_counts[stem])) for stem in query_stems}
    rows = []
    for sentence, stems in zip(sentences, stem_sets, strict=True):
        bigrams, matched_stems = set(sentence.bigrams), stems & query_stems
        stem_total, bigram_total = max(1, len(stems)), max(1, len(bigrams))
        is_match = [word[:_STEM_LENGTH] in query_stems for word in sentence.words]
        relevance_features = [
            len(matched_stems) / max(1, len(query_stems)),
            sum(mentions_entry(sentence.text, entry) for entry in entries) / max(1, len(entries)),
            1 / (2 + sentence.source_features[0]),
            len(matched_stems) / stem_total,
            sum(idf[stem] for stem in sorted(matched_stems)) / (1 + sum(idf.values())),
            len(bigrams & query_bigrams) / max(1, len(query_bigrams)),
            sum(stem_counts[stem] - 1 for stem in stems) / stem_total / count,
            sum(stem_counts[stem] > 1 for stem in stems) / stem_total,
            sum(bigram_counts[bigram] - 1 for bigram in bigrams) / bigram_total / count,
            sum(bigram_counts[bigram] > 1 for bigram in bigrams) / bigram_total,
            len(sentence.words),
            is_match.index(True) if any(is_match) else _NO_MATCH_POSITION,
        ]
        surface_features = [
            sum(word.isdigit() for word in sentence.words) / max(1, len(sentence.words)),
            *map(sentence.text.count, ",(:"),
            *(bool(cue.search(sentence.text)) for cue in _CUES),
        ]
        rows.append([*relevance_features, *surface_features, *sentence.source_features])
    matrix = np.array(rows, float)
    relevance = matrix[:, : len(relevance_features)]
    question_features = [
        *(get_args(QuestionType).index(question.type), question.answer.exact == "no"),
        *(count, len(query), len(entries), len(query) < 6),
    ]
    differences = relevance - relevance.max(0), relevance - relevance.mean(0)
    return np.hstack([matrix, *differences, np.tile(question_features, (count, 1))])


def compute_bigram_features(
    question: BaseQuestion, sentences: list[CandidateSentence], sentence_scores: np.ndarray
) -> tuple[list[Bigram], np.ndarray]:
    """Return the distinct bigrams of `sentences`, and a row of features for each."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    query, answer = tokenize(question.body), tokenize(" ".join(get_key_entries(question)))
    query_words, answer_words = set(query), set(answer)
    word_sets = query_words, answer_words, ENGLISH_STOP_WORDS
    bigram_sets = set(pairwise(query)), set(pairwise(answer))
    word_counts = Counter(word for sentence in sentences for word in set(sentence.words))
    ranking = np.argsort(-sentence_scores, kind="stable").tolist()
    # For each bigram, its last position in each sentence that contains it, by the sentence's rank.
    postings: dict[Bigram, dict[int, int]] = {}
    for rank, index in enumerate(ranking):
        for position, bigram in enumerate(sentences[index].bigrams):
            postings.setdefault(bigram, {})[rank] = position
    scores, count = sentence_scores[ranking].tolist(), len(sentences)
    question_features = [count, get_args(QuestionType).index(question.type), scores[0], sum(scores)]
    rows = []
    for bigram, positions in postings.items():
        best_rank, position = next(iter(positions.items()))
        sentence = sentences[ranking[best_rank]]
        window = sentence.words[max(0, position - 3) : position + 5]
        rows.append(
            [
                *(scores[best_rank], best_rank, sum(scores[rank] for rank in positions)),
                *(len(positions), len(positions) / count, sentence.source is None),
                *(position, len(sentence.words) - position, len(sentence.words)),
                *(word in word_set for word in bigram for word_set in word_sets),
                *(bigram in bigram_set for bigram_set in bigram_sets),
                *sorted(word_counts[word] / count for word in bigram),
                *sorted(map(len, bigram)),
                any(map(str.isdigit, bigram)),
                sum(word in query_words and word not in ENGLISH_STOP_WORDS for word in window),
                sum(word in answer_words for word in window),
                sum(word_counts[word] - 1 for word in window) / len(window) / count,
                *question_features,
            ]
        )
    return list(postings), np.array(rows, float)

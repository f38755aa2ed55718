"""Selects the sentences with the highest expected ROUGE-2 F1."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from bioasq.core.measures.rouge import tokenize
from bioasq.core.records import MAX_IDEAL_WORDS, Question
from bioasq.core.text.ideal import finalize_ideal_answer
from summarizer.sentences import Bigram, CandidateSentence

_BEAM_WIDTH = 4
_MAX_SENTENCES = 5
# A sentence is redundant unless more than this fraction of its bigrams is new.
_MIN_NOVELTY = 0.5


def select_sentences(
    question: Question,
    sentences: Sequence[CandidateSentence],
    probabilities: Mapping[Bigram, float],
    reference_words: float,
) -> list[CandidateSentence]:
    """Rescore the best hypotheses as they will be submitted, with a missing exact answer added."""

    def score_final_text(hypothesis: list[CandidateSentence]) -> float:
        text = " ".join(sentence.text for sentence in hypothesis)
        words = tokenize(finalize_ideal_answer(text, question))
        matches = sum(probabilities.get(bigram, 0.0) for bigram in dict.fromkeys(pairwise(words)))
        return matches / (len(words) + reference_words)

    # The restated question goes first, and the other sentences keep the snippets' order.
    hypotheses = (
        sorted((sentences[index] for index in indices), key=lambda sentence: bool(sentence.source))
        for indices in _search_hypotheses(sentences, probabilities, reference_words)
    )
    return max(hypotheses, key=score_final_text, default=[])


def _search_hypotheses(
    sentences: Sequence[CandidateSentence],
    probabilities: Mapping[Bigram, float],
    reference_words: float,
) -> list[tuple[int, ...]]:
    """Beam search over sets of sentence indices. Return the best ones, best first.

    A bigram counts once, with its probability of being in a reference. So the expected F1 is twice
    the sum of the probabilities, divided by the answer's length plus `reference_words`.
    """
    bigrams = [dict.fromkeys(sentence.bigrams) for sentence in sentences]
    scores: dict[tuple[int, ...], float] = {}
    beams: list[tuple[int, ...]] = [()]
    for _ in range(_MAX_SENTENCES):
        extensions = {}
        for beam in beams:
            covered = {bigram: None for index in beam for bigram in bigrams[index]}
            matches = sum(probabilities[bigram] for bigram in covered)
            beam_length = sum(len(sentences[index].words) for index in beam)
            for index, sentence in enumerate(sentences):
                new_bigrams = [bigram for bigram in bigrams[index] if bigram not in covered]
                is_novel = len(new_bigrams) > _MIN_NOVELTY * len(bigrams[index])
                length = beam_length + len(sentence.words)
                if is_novel and (length <= MAX_IDEAL_WORDS or not beam):
                    gain = sum(probabilities[bigram] for bigram in new_bigrams)
                    extension = tuple(sorted((*beam, index)))
                    extensions[extension] = (matches + gain) / (length + reference_words)
        beams = sorted(extensions, key=extensions.__getitem__, reverse=True)[:_BEAM_WIDTH]
        scores |= extensions
    return sorted(scores, key=scores.__getitem__, reverse=True)[: 2 * _BEAM_WIDTH]

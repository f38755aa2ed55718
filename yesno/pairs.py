"""The paper's training data: question-snippet pairs, split, balanced and augmented."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bioasq.core.cache import compute_digest
from bioasq.core.records import GoldQuestion
from bioasq.core.text.evidence import extract_passages


class SnippetPair(NamedTuple):
    question: str
    snippet: str
    is_yes: bool


def split_held_out(
    questions: Sequence[GoldQuestion], held_out_fraction: float
) -> tuple[list[GoldQuestion], list[GoldQuestion]]:
    """Return the training and the held-out questions. Duplicates go into the same split."""
    bodies = sorted({question.normalized_body for question in questions}, key=compute_digest)
    held_out = set(bodies[: int(held_out_fraction * len(bodies))])
    return (
        [question for question in questions if question.normalized_body not in held_out],
        [question for question in questions if question.normalized_body in held_out],
    )


def build_balanced_pairs(questions: Sequence[GoldQuestion], max_snippets: int) -> list[SnippetPair]:
    """Undersample the majority class, keeping the pairs of the last (newest) `questions`.

    "Yes" questions also have more snippets, so balancing the questions would not suffice.
    """
    pairs = [
        SnippetPair(question.body, text, question.answer.exact == "yes")
        for question in reversed(questions)
        for text in extract_passages(question, max_snippets)
    ]
    yes, no = ([pair for pair in pairs if pair.is_yes == label] for label in (True, False))
    return yes[: len(no)] + no[: len(yes)]


def augment_pairs(
    pairs: Sequence[SnippetPair], paraphrases: Mapping[str, str], rng: random.Random
) -> list[SnippetPair]:
    """Shuffle `pairs`, and replace each text by its paraphrase with probability 0.5."""

    def sample_variant(text: str) -> str:
        return rng.choice([text, paraphrases.get(text, text)])

    return [
        SnippetPair(sample_variant(question), sample_variant(snippet), is_yes)
        for question, snippet, is_yes in rng.sample(pairs, len(pairs))
    ]

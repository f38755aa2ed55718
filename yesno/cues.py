"""Yes/no answers without a model, from negation cues in the snippets."""

import re
from collections.abc import Sequence
from statistics import fmean
from typing import ClassVar

from msgspec import Struct

from bioasq.core.records import Question, Reply
from bioasq.core.settings import Fraction
from bioasq.core.text.evidence import extract_passages
from bioasq.stages.context import Context
from yesno.voting import build_reply

_NEGATION = re.compile(
    r"\b(?:no|not(?! only)|none|neither|nor|never|cannot|without|fail\w*|lack\w*|unable|"
    r"ineffective|insufficient|unlikely)\b|n['’]t\b",
    re.IGNORECASE,
)


def has_negation(text: str) -> bool:
    return bool(_NEGATION.search(text))


class NegationCues(Struct, frozen=True):
    """Answers "no" if the fraction of snippets with a negation exceeds `share`, and else "yes"."""

    slots: ClassVar[tuple[str, ...]] = ("yesno",)

    share: Fraction = 0.3

    def answer(self, questions: Sequence[Question], context: Context) -> list[Reply]:
        replies = []
        for passages in map(extract_passages, questions):
            negated_fraction = fmean(map(has_negation, passages)) if passages else 0.0
            replies.append(build_reply(1 - negated_fraction, passages.values(), 1 - self.share))
        return replies

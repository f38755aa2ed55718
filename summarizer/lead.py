"""The lead baseline for ideal answers: the first snippets, without a model."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec import Struct

from bioasq.core.records import Question, Reply
from bioasq.core.settings import PositiveInt
from bioasq.core.text.evidence import extract_passages
from bioasq.core.text.ideal import format_sentence
from bioasq.stages.context import Context


class LeadSummarizer(Struct, frozen=True):
    slots: ClassVar[tuple[str, ...]] = ("ideal",)

    snippets: PositiveInt = 2

    def answer(self, questions: Sequence[Question], context: Context) -> list[Reply]:
        evidence = (extract_passages(question, self.snippets) for question in questions)
        return [
            Reply(ideal=(" ".join(map(format_sentence, passages)),), sources=(*passages.values(),))
            for passages in evidence
        ]

"""The test set and gold that a submission is validated and scored against."""

from msgspec import Struct

from bioasq.core.records import BaseQuestion, GoldQuestion


class EvaluationSet(Struct, frozen=True):
    """A batch, a Synergy round, or any other questions. `test_set` and `gold` may be empty.

    `has_bare_ids` marks a user's own gold, outside Synergy, whose document ids are not URLs. A
    submission may then use either form of an id.
    """

    test_set: tuple[BaseQuestion, ...] = ()
    gold: tuple[GoldQuestion, ...] = ()
    gold_file: str = ""
    synergy: bool = False
    has_bare_ids: bool = False
    edition: int | None = None
    batch: int | None = None
    round: int | None = None

    @property
    def questions(self) -> tuple[BaseQuestion, ...]:
        """The questions that a submission must contain."""
        return self.test_set or self.gold

    @property
    def uses_pmids(self) -> bool:
        if any(question.documents for question in self.gold):
            return all(doc_id.isdigit() for question in self.gold for doc_id in question.documents)
        return self.edition is not None

    @property
    def name(self) -> str:
        if self.synergy:
            return f"Synergy round {self.round}" if self.round else "Synergy"
        return f"{self.edition}b batch {self.batch}" if self.batch else ""

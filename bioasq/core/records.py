"""The frozen records that every stage reads and writes. Document ids are bare strings."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

from msgspec import Struct
from msgspec.structs import asdict, replace

QuestionType = Literal["yesno", "factoid", "list", "summary"]
Phase = Literal["A", "A+", "B"]

SECTIONS = ("title", "abstract")
# Edition N is held in this year plus N, on that year's PubMed baseline.
YEAR_OF_EDITION_ZERO = 2012
MAX_DOCUMENTS = 10
MAX_SNIPPETS = 10
MAX_ENTRIES = {"factoid": 5, "list": 100}
MAX_ENTRY_CHARACTERS = 100
MAX_IDEAL_WORDS = 200


class Document(Struct, frozen=True):
    """Snippet offsets are character offsets into `title` or `abstract`."""

    id: str
    title: str
    abstract: str

    @property
    def text(self) -> str:
        """The text that is indexed."""
        return f"{self.title}\n{self.abstract}"

    @property
    def prose(self) -> str:
        """The input of models: `text` with normalized whitespace."""
        return " ".join(self.text.split())

    def section(self, name: str) -> str:
        return self.title if name == "title" else self.abstract


class Snippet(Struct, frozen=True):
    """Characters `begin` up to, but not including, `end` of one section of a document."""

    document: str
    section: str
    begin: int
    end: int
    text: str


class Ranking(Struct, frozen=True):
    """Document ids, best first, with their scores."""

    ids: tuple[str, ...] = ()
    scores: tuple[float, ...] = ()

    @classmethod
    def from_scores(cls, scores: Mapping[str, float]) -> Self:
        """Sort by descending score. Ties are broken by id, so that runs are reproducible."""
        ids = sorted(scores, key=lambda doc_id: (-scores[doc_id], doc_id))
        return cls(tuple(ids), tuple(float(scores[doc_id]) for doc_id in ids))

    def top(self, depth: int) -> Self:
        return type(self)(self.ids[:depth], self.scores[:depth])


class Answer(Struct, frozen=True):
    """`exact` is "yes" or "no", or entries that each list their synonyms."""

    exact: str | tuple[tuple[str, ...], ...] | None = None
    ideal: tuple[str, ...] = ()

    @property
    def entries(self) -> list[str]:
        """The factoid candidates or list entries. Only an entry's first synonym counts."""
        return [entry[0] for entry in self.exact if entry] if isinstance(self.exact, tuple) else []


class Reply(Answer, frozen=True):
    """A stage's answer and its provenance. `error_message` is set if the stage failed."""

    sources: tuple[Snippet, ...] = ()
    confidence: float | None = None
    error_message: str = ""
    prompt_tokens: int = 0
    reply_tokens: int = 0


class Feedback(Struct, frozen=True):
    """The relevance judgments of Synergy's experts. No item is both relevant and irrelevant."""

    relevant_documents: tuple[str, ...] = ()
    irrelevant_documents: tuple[str, ...] = ()
    relevant_snippets: tuple[Snippet, ...] = ()
    irrelevant_snippets: tuple[Snippet, ...] = ()

    @classmethod
    def from_labels(cls, labels: Iterable[tuple[str | Snippet, bool]]) -> Self:
        """`labels` pairs document ids or snippets with relevance. A conflict means irrelevant."""
        merged: dict[str | Snippet, bool] = {}
        for item, relevant in labels:
            merged[item] = relevant and merged.get(item, True)
        groups: Iterable[tuple[Any, ...]] = (
            tuple(item for item in merged if isinstance(item, item_type) and merged[item] == label)
            for item_type in (str, Snippet)
            for label in (True, False)
        )
        return cls(*groups)

    def get_labels(self) -> dict[str | Snippet, bool]:
        relevant: list[str | Snippet] = [*self.relevant_documents, *self.relevant_snippets]
        irrelevant: list[str | Snippet] = [*self.irrelevant_documents, *self.irrelevant_snippets]
        return dict.fromkeys(relevant, True) | dict.fromkeys(irrelevant, False)

    @property
    def judged_documents(self) -> tuple[str, ...]:
        return self.relevant_documents + self.irrelevant_documents

    @property
    def judged_snippets(self) -> tuple[Snippet, ...]:
        return self.relevant_snippets + self.irrelevant_snippets


class BaseQuestion(Struct, frozen=True):
    """The fields of `Question` and `GoldQuestion`, for code that treats both alike.

    `edition` (Task B) or `round` (Synergy) decides which documents are visible. `answer_ready` is
    None outside Synergy. The field names are part of the keys of stored weights.
    """

    id: str
    body: str
    type: QuestionType = "summary"
    documents: tuple[str, ...] = ()
    snippets: tuple[Snippet, ...] = ()
    answer: Answer = Answer()
    edition: int | None = None
    round: int | None = None
    answer_ready: bool | None = None
    feedback: Feedback = Feedback()

    @property
    def normalized_body(self) -> str:
        """Equal for duplicates. Signs are kept, since "ER+" and "ER-" are different questions."""
        return " ".join(self.body.casefold().split()).strip(" ?.")


class Question(BaseQuestion, frozen=True):
    """The input of a stage, which never holds gold.

    `documents` and `snippets` are the evidence to answer from, and `answer` is the system's own.
    """


class GoldQuestion(BaseQuestion, frozen=True):
    """A question with the documents, snippets and answers that its file gives.

    It is not a `Question`, so passing it to a stage is a type error.
    """

    def to_question(self) -> Question:
        """The input of Phases A and A+."""
        return replace(self.to_phase_b_question(), documents=(), snippets=())

    def to_phase_b_question(self) -> Question:
        """The input of Phase B, in which the file's documents and snippets are the evidence."""
        return replace(Question(**asdict(self)), answer=Answer())

"""The stage protocols. A stage takes several questions, and returns one result for each."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

from bioasq.core.records import Answer, Question, Ranking, Snippet
from bioasq.stages.context import Context


@runtime_checkable
class Retriever(Protocol):
    def retrieve(self, questions: Sequence[Question], context: Context) -> Sequence[Ranking]:
        """Return candidates from the corpus."""


@runtime_checkable
class Reranker(Protocol):
    def rerank(
        self, questions: Sequence[Question], candidates: Sequence[Ranking], context: Context
    ) -> Sequence[Ranking]:
        """Return `candidates` with new scores."""


@runtime_checkable
class SnippetSelector(Protocol):
    def select(
        self, questions: Sequence[Question], rankings: Sequence[Ranking], context: Context
    ) -> Sequence[Sequence[Snippet]]:
        """Return snippets of the ranked documents, best first. The pipeline keeps the first ten."""


@runtime_checkable
class Answerer(Protocol):
    def answer(self, questions: Sequence[Question], context: Context) -> Sequence[Answer]:
        """Answer from `question.snippets`. An empty `Answer` defers to the other stages.

        In the `ideal` slot, `question.answer` holds the system's exact answer.
        """


@runtime_checkable
class Dependent(Protocol):
    """A stage whose results depend on more than its settings, its input and the corpus."""

    def dependencies(self, context: Context) -> Mapping[str, Any]:
        """Plain values that change whenever results would. They also go into the run's record."""


@runtime_checkable
class Preparable(Protocol):
    def prepare(self, context: Context) -> str:
        """Download and load the stage's pretrained models, and return their names."""


@runtime_checkable
class Trainable(Protocol):
    def is_trained(self, context: Context) -> bool:
        """Whether weights for `context.training` are stored."""

    def estimate(self, context: Context) -> Mapping[str, float]:
        """Seconds for each training task. Tasks that stages share have the same key."""

    def train(self, context: Context) -> None:
        """Train on `context.training`, and store the weights."""


def for_each_question[Stage, Result](
    method: Callable[[Stage, Question, Ranking, Context], Result],
) -> Callable[[Stage, Sequence[Question], Sequence[Ranking], Context], list[Result]]:
    """Turn a method for one question and its ranking into a `rerank` or a `select`."""

    def map_method(
        self: Stage, questions: Sequence[Question], rankings: Sequence[Ranking], context: Context
    ) -> list[Result]:
        return [method(self, *pair, context) for pair in zip(questions, rankings, strict=True)]

    return map_method

"""What a stage can use beside its arguments."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, cast

from bioasq.core.cache import compute_digest
from bioasq.core.log import logger
from bioasq.core.records import BaseQuestion, GoldQuestion
from bioasq.core.splits import load_training_questions
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.models.runtime import ModelRuntime

if TYPE_CHECKING:
    from bioasq.corpus.corpus import Corpus


class Context:
    """The corpus, the training questions and the models, for one batch of one edition."""

    def __init__(
        self,
        workspace: WorkspaceDirectory,
        corpus_name: str | None = None,
        edition: int | None = None,
        under_test: Sequence[BaseQuestion] = (),
    ) -> None:
        self.workspace = workspace
        self.corpus_name = corpus_name or workspace.config.corpus
        self.edition = edition
        self.runtime = ModelRuntime(workspace)
        self._test_ids = frozenset(question.id for question in under_test)
        self._memo: dict[Hashable, Any] = {}
        self._warnings: set[str] = set()
        self._step_name = ""

    @cached_property
    def corpus(self) -> Corpus:
        from bioasq.corpus.corpus import Corpus

        return Corpus.open(self.workspace, self.corpus_name)

    @cached_property
    def training(self) -> list[GoldQuestion]:
        """The questions that models may be trained on. None of them is under test."""
        return load_training_questions(self.workspace, self.edition, self._test_ids)

    @cached_property
    def training_digest(self) -> str:
        return compute_digest(self.training)

    @property
    def training_scope(self) -> str:
        """The editions that `training` is limited to, as a phrase for messages."""
        if self.workspace.config.train_editions is not None:
            return " of train_editions"
        return f" from before edition {self.edition}" if self.edition else ""

    @cached_property
    def training_context(self) -> Context:
        """Models are trained on the workspace's main corpus, whichever corpus a run searches."""
        return self if self.corpus_name == self.workspace.config.corpus else Context(self.workspace)

    def warn_once(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            logger.warning(message)

    def begin_step(self, name: str) -> None:
        """Free the previous pipeline step's models, so that peak memory is that of one step."""
        if name != self._step_name:
            self.runtime.release_models()
        self._step_name = name

    def release_memory(self) -> None:
        """Drop the loaded models and every memoized value."""
        self.runtime.release_models()
        self._memo.clear()


def memoize[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Cache derived data in the `Context`, the last argument. The others must be hashable."""

    @wraps(function)
    def wrapper(*arguments: P.args, **options: P.kwargs) -> T:
        memo, key = cast(Context, arguments[-1])._memo, (function, *arguments[:-1])
        if key not in memo:
            memo[key] = function(*arguments, **options)
        return memo[key]

    return wrapper


def keep_loaded[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """As `memoize`, for a function that loads a model: the runtime holds it, and frees it."""

    @wraps(function)
    def wrapper(*arguments: P.args, **options: P.kwargs) -> T:
        key = (function, *arguments[:-1])
        return cast(Context, arguments[-1]).runtime.get_or_load(
            key, lambda: function(*arguments, **options)
        )

    return wrapper

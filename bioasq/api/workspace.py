"""The Python interface. Each method does what the command of its name does."""

from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    Self,
    get_args,
    get_origin,
    get_type_hints,
)

import msgspec

from bioasq.api.corpora import SearchHit, index_sources, search_corpus
from bioasq.api.evaluation import score_submission
from bioasq.api.outputs import UsageError
from bioasq.api.running import run_systems, train_selection
from bioasq.api.scaffold import create_workspace, open_workspace
from bioasq.api.selection import RunSelection
from bioasq.core.errors import suggest_name
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.pipeline.deadline import UNLIMITED, TimeBudget

if TYPE_CHECKING:
    from bioasq.tuning.tuner import TuningResult

type PathArgument = str | PathLike[str]


class Workspace:
    """A directory with a bioasq.toml. Keyword arguments are the commands' options.

    Settings and data files are read again for each call, so edits take effect at once.
    """

    def __init__(self, path: PathArgument = ".") -> None:
        self.root = open_workspace(_convert("path", path, Path)).root

    def __repr__(self) -> str:
        return f"Workspace({str(self.root)!r})"

    @classmethod
    def create(cls, path: PathArgument, *, demo: bool = False) -> Self:
        return cls(_call_checked(create_workspace, path=path, demo=demo).root)

    def index(self, *sources: PathArgument, **options: Any) -> str:
        """Add `sources` to the corpus. The options are `corpus`, `snapshot` and `dense`."""
        return "\n".join(_call_checked(index_sources, self._open(), sources=sources, **options))

    def search(self, text: str, **options: Any) -> list[SearchHit]:
        """Search with BM25. The options are `hits`, `edition` and `corpus`."""
        return _call_checked(search_corpus, self._open(), text=text, **options)

    def train(self, **options: Any) -> None:
        """Train what `run` with the same options would otherwise train first."""
        train_selection(self._open(), _call_checked(RunSelection, **options))

    def run(
        self,
        *,
        out: PathArgument | None = None,
        train: bool = False,
        deadline: float | None = None,
        **options: Any,
    ) -> list[Path]:
        """Write a submission for each system and phase. `deadline` is in seconds."""
        seconds = _convert("deadline", deadline, Annotated[float, msgspec.Meta(ge=0)] | None)
        budget = UNLIMITED if seconds is None else TimeBudget.from_seconds(seconds)
        output_path, consent = _convert("out", out, Path | None), _convert("train", train, bool)
        selection = _call_checked(RunSelection, **options)
        return list(run_systems(self._open(), selection, output_path, consent, budget))

    def tune(self, system: str | int | None = None, **options: Any) -> TuningResult:
        """Run `trials` trials, or learn the `fusion`, and save the result as a system."""
        from bioasq.api.tuning import tune_system

        return _call_checked(tune_system, self._open(), system=system, **options)

    def score(self, path: PathArgument, **options: Any) -> dict[str, float]:
        """The official measures, under the keys of `score --json`."""
        return _call_checked(score_submission, self._open(), path=path, **options).measures

    def _open(self) -> WorkspaceDirectory:
        return WorkspaceDirectory(self.root)


def _call_checked[T](function: Callable[..., T], /, *arguments: object, **options: Any) -> T:
    """Validate `options` against the annotations of `function`, as click does for a command."""
    types = get_type_hints(function, include_extras=True)
    names = [name for name in types if name not in ("workspace", "return")]
    for name, value in options.items():
        if name not in names:
            raise UsageError(f"There is no option {name!r}. {suggest_name(name, names)}")
        options[name] = _convert(name, value, types[name])
    return function(*arguments, **options)


def _convert(name: str, value: Any, annotation: Any) -> Any:
    """A string may stand for a path, a number for a system, and one item for a sequence."""
    converted = str(value) if name == "system" and isinstance(value, int) else value
    if get_origin(annotation) in (Sequence, tuple):
        items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        converted = [_convert(name, item, get_args(annotation)[0]) for item in items]
    try:
        return msgspec.convert(converted, annotation, dec_hook=_decode_path)
    except msgspec.ValidationError as error:
        cause = str(error)
        for member in (annotation, *get_args(annotation)):
            if get_origin(member) is Literal:
                cause = f"Expected one of {get_args(member)}"
        raise UsageError(f"{name} is {value!r}. {cause}.") from None


def _decode_path(_: type, value: PathArgument) -> Path:
    return Path(value).expanduser()

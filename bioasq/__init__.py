"""A harness for the BioASQ challenge. The names exported here are the public Python interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bioasq.core.errors import InputError
from bioasq.core.questions import read_questions
from bioasq.core.records import Answer, Document, GoldQuestion, Question, Ranking, Reply, Snippet
from bioasq.core.telemetry import disable_telemetry
from bioasq.core.version import __version__ as __version__

if TYPE_CHECKING:
    from bioasq.api.workspace import Workspace
    from bioasq.stages.context import Context
    from bioasq.stages.protocols import Answerer, Reranker, Retriever, SnippetSelector

__all__ = [
    "Answer",
    "Answerer",
    "Context",
    "Document",
    "GoldQuestion",
    "InputError",
    "Question",
    "Ranking",
    "Reply",
    "Reranker",
    "Retriever",
    "Snippet",
    "SnippetSelector",
    "Workspace",
    "read_questions",
]

# Imported on first use, so that importing a record loads no pipeline.
_LAZY_MODULES = {"Workspace": "bioasq.api.workspace", "Context": "bioasq.stages.context"}

disable_telemetry()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'bioasq' has no attribute {name!r}")
    return getattr(import_module(_LAZY_MODULES.get(name, "bioasq.stages.protocols")), name)

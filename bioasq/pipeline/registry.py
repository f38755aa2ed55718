"""From a stage's name and settings to an object that runs."""

import hashlib
import inspect
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from bioasq.core.errors import InputError, suggest_name
from bioasq.core.settings import UnknownSettingError, parse_settings
from bioasq.pipeline.tables import Table

BUILT_IN_STAGES = {
    "bm25": "bioasq.search.bm25:Bm25",
    "bm25-sentences": "rerankers.lexical:Bm25Sentences",
    "classifier": "yesno.classifier:PairClassifier",
    "coverage": "rerankers.coverage:Coverage",
    "cross-encoder": "rerankers.cross_encoder:CrossEncoder",
    "cues": "yesno.cues:NegationCues",
    "dense": "bioasq.search.dense:Dense",
    "extractive": "summarizer.extractive:ExtractiveSummarizer",
    "feedback-classifier": "synergy.classifier:FeedbackClassifier",
    "feedback-rm3": "synergy.expansion:FeedbackRm3",
    "judge": "yesno.judge:YesNoJudge",
    "lead": "summarizer.lead:LeadSummarizer",
    "llm": "bioasq.stages.llm.answerer:LanguageModel",
    "parade": "rerankers.parade:Parade",
    "phrases": "factoid.phrases:FrequentPhrases",
    "ramses": "summarizer.ramses:Ramses",
    "reader": "factoid.reader:EntityReader",
    "upwm": "rerankers.upwm:Upwm",
    "windows": "rerankers.windows:Windows",
}
_PACKAGES = ("bioasq", "factoid", "rerankers", "submissions", "summarizer", "synergy", "yesno")


def build_stage(
    name: str, settings: Table, root: Path, location: str, other_keys: Sequence[str] = ()
) -> object:
    """`name` is built in, or "module:Class" with the module installed or in `root`.

    `other_keys` are the table's keys that the caller handles, for suggestions in errors.
    """
    module_name, _, class_name = BUILT_IN_STAGES.get(name, name).partition(":")
    if not (module_name and class_name):
        hint = suggest_name(name, BUILT_IN_STAGES)
        raise InputError(f"{location}: unknown stage {name!r}. {hint}")
    if name not in BUILT_IN_STAGES and str(root) not in sys.path:
        sys.path.append(str(root))
    try:
        stage_class = getattr(import_module(module_name), class_name)
    except (ImportError, AttributeError, TypeError) as error:
        raise InputError(f"{location}: stage {name!r} cannot be imported: {error}.") from None
    if not isinstance(stage_class, type):
        raise InputError(f"{location}: stage {name!r} is not a class.")
    # Hashed now, since the file may be edited while the loaded code is still running.
    _compute_class_version(stage_class)
    if issubclass(stage_class, Struct):
        keys = [*stage_class.__struct_encode_fields__]
        for key in settings:
            if key not in keys:
                valid_keys = keys if key in other_keys else [*keys, *other_keys]
                raise UnknownSettingError(location, key, valid_keys)
        return parse_settings(settings, stage_class, location)
    try:
        inspect.signature(stage_class).bind(**settings)
    except TypeError as error:
        raise InputError(f"{location}: the settings do not fit {name}: {error}.") from None
    return stage_class(**settings)


def get_code_version(stage: object) -> str:
    """Changes with this program's source, and with the file that defines a user's stage."""
    stage_class: type = type(stage)
    return _compute_class_version(stage_class)


@cache
def _compute_class_version(stage_class: type) -> str:
    return _compute_program_version() + _hash_files([Path(inspect.getfile(stage_class))])


@cache
def _compute_program_version() -> str:
    specs = map(find_spec, _PACKAGES)
    directories = [Path(spec.origin).parent for spec in specs if spec and spec.origin]
    return _hash_files([path for root in directories for path in sorted(root.rglob("*.py"))])


def _hash_files(paths: list[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()

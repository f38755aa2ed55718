"""Checks that a run would work, made by doing a little of everything that a run does."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from bioasq.core.errors import InputError
from bioasq.core.java import find_java_home
from bioasq.core.progress import format_duration
from bioasq.core.records import Question
from bioasq.core.splits import load_gold_questions
from bioasq.pipeline.systems import System
from bioasq.pipeline.training import (
    MAX_UNCONFIRMED_SECONDS,
    describe_steps,
    estimate_total_seconds,
    find_untrained_steps,
)
from bioasq.search.bm25 import Bm25
from bioasq.stages.context import Context
from bioasq.stages.protocols import Preparable

# A batch's encoder outputs take up to about 1 GB.
_MIN_FREE_GB = 2
_RECOMMENDED_FREE_GB = 10
_MIN_GOLD_COVERAGE = 0.8

type Status = Literal["ok", "warn", "fail"]
type Verdict = tuple[Status, str]
type CheckResult = tuple[Status, str, str]


def run_checks(
    systems: Sequence[System],
    context: Context,
    round: int | None,
    describe_questions: Callable[[], str],
    train_command: str,
) -> Iterator[CheckResult]:
    """Yield each check's status, subject and detail, whether or not an earlier one fails."""
    checks: dict[str, Callable[[], Verdict]] = {
        "questions": lambda: ("ok", describe_questions()),
        "java": lambda: ("ok", str(find_java_home())),
        "index": lambda: _check_index(context, round),
        "disk": lambda: _check_disk(context),
        "gold": lambda: _check_gold_coverage(context),
        "models": lambda: _check_models(systems, context),
        "training": lambda: _check_training(systems, context, train_command),
    }
    if not any(system.get_steps("retrieve") for system in systems):
        del checks["java"], checks["index"], checks["gold"]
    for subject, check in checks.items():
        try:
            status, detail = check()
        except (InputError, OSError) as error:
            # A run that needs the gold also fails the training check.
            status, detail = "warn" if subject == "gold" else "fail", str(error)
        yield status, subject, detail


def _check_index(context: Context, round: int | None) -> Verdict:
    corpus = context.corpus
    Bm25().retrieve([Question("probe", "protein", edition=context.edition, round=round)], context)
    if corpus.missing_files_warning:
        return "warn", corpus.missing_files_warning
    return "ok", f"{context.corpus_name}: {len(corpus):,} documents, version {corpus.version}"


def _check_disk(context: Context) -> Verdict:
    root = context.workspace.root
    tempfile.TemporaryFile(dir=root).close()
    free_gb = shutil.disk_usage(root).free / 1e9
    if free_gb >= _RECOMMENDED_FREE_GB:
        return "ok", f"{free_gb:.0f} GB free"
    status: Status = "fail" if free_gb < _MIN_FREE_GB else "warn"
    return status, f"{free_gb:.1f} GB free; a batch stores about 1 GB, and training several."


def _check_gold_coverage(context: Context) -> Verdict:
    """The fraction of each edition's gold documents that are visible to its questions."""
    questions = [item for item in load_gold_questions(context.workspace) if item.documents]
    coverage = {}
    for edition in sorted({question.edition or 0 for question in questions}):
        edition_questions = [question for question in questions if question.edition == edition]
        gold_ids = {doc_id for question in edition_questions for doc_id in question.documents}
        scope = context.corpus.get_scope(edition_questions[0])
        coverage[edition] = len(context.corpus.filter_visible(gold_ids, scope)) / len(gold_ids)
    if not coverage:
        return "warn", "no golden batch or training file to compare the corpus with"
    fractions = ", ".join(f"{edition}b {fraction:.0%}" for edition, fraction in coverage.items())
    if min(coverage.values()) < _MIN_GOLD_COVERAGE:
        return "warn", f"gold documents in the corpus: {fractions}. Are baseline files missing?"
    return "ok", f"gold documents in the corpus: {fractions}"


def _check_models(systems: Sequence[System], context: Context) -> Verdict:
    stages = [step.stage for system in systems for step in system.steps]
    name_lists = [stage.prepare(context) for stage in stages if isinstance(stage, Preparable)]
    names = {name for name_list in name_lists for name in name_list.split(", ") if name}
    return "ok", ", ".join(sorted(names)) or "none needed"


def _check_training(systems: Sequence[System], context: Context, command: str) -> Verdict:
    if not (steps := find_untrained_steps(systems, context)):
        return "ok", "nothing is left to train"
    seconds = estimate_total_seconds(steps, context)
    duration = format_duration(seconds)
    detail = f"to train, in about {duration}: {describe_steps(steps)}. Run `{command}`."
    return "fail" if seconds > MAX_UNCONFIRMED_SECONDS else "warn", detail

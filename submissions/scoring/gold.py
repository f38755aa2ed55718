"""Reading gold files and test sets as the official evaluator does."""

from typing import Any

from msgspec.structs import replace

from bioasq.core.errors import InputError
from bioasq.core.files import Source, read_json
from bioasq.core.measures.snippets import LEGACY_ABSTRACT
from bioasq.core.questions import parse_questions
from bioasq.core.records import Feedback, GoldQuestion
from submissions.validation.evaluation_set import EvaluationSet


def read_evaluation_set(source: Source) -> EvaluationSet:
    """The questions of `source` go into `gold`, even if they have no judgements."""
    content = read_json(source)
    entries = content.get("questions") if isinstance(content, dict) else None
    entries = entries if isinstance(entries, list) else []
    # The official evaluator needs no question body.
    entries = [{"body": ""} | entry if isinstance(entry, dict) else entry for entry in entries]
    questions = parse_questions({"questions": entries}, str(source))
    gold = tuple(map(_undo_normalization, questions, entries, strict=False))
    if any(question.feedback != Feedback() for question in gold):
        raise InputError(
            f"{source}: is Synergy feedback, with items labelled golden or not. Name the round's "
            "golden file or test set instead."
        )
    synergy = any(question.answer_ready is not None for question in gold)
    raw_ids = [str(document) for entry in entries for document in entry.get("documents") or ()]
    has_bare_ids = bool(raw_ids) and not synergy and not any("/" in raw_id for raw_id in raw_ids)
    return EvaluationSet((), gold, str(source), synergy, has_bare_ids)


def _undo_normalization(question: GoldQuestion, entry: dict[str, Any]) -> GoldQuestion:
    """Restore what `parse_questions` normalizes and the official evaluator does not."""
    snippets = tuple(
        replace(snippet, section=LEGACY_ABSTRACT)
        if fields.get("beginSection") == LEGACY_ABSTRACT
        else snippet
        for snippet, fields in zip(question.snippets, entry.get("snippets") or (), strict=False)
    )
    answer = question.answer
    if question.type == "yesno" and (answer.exact or entry.get("exact_answer") == ""):
        # The evaluator tests substrings. Gold with neither label is scored, and never matches.
        label = next((label for label in ("yes", "no") if label in (answer.exact or "")), "")
        answer = replace(answer, exact=label)
    return replace(question, snippets=snippets, answer=answer)

"""The record beside each submission, which says how it was made."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from bioasq.core.files import write_json
from bioasq.core.version import __version__
from bioasq.pipeline.batches import Batch, InputFile
from bioasq.pipeline.phase_b import AnswerResult
from bioasq.pipeline.systems import Step, System
from bioasq.stages.context import Context
from bioasq.stages.protocols import Dependent
from submissions.reader import get_record_path

FORMAT = 1
_RECORDED_SETTINGS = ("depth", "fusion", "fusion_scale", "rrf_k", "first_stage_weight", "combine")


class DeadlineReport(msgspec.Struct, frozen=True):
    """By question id. A depth of 0 means that no model ranked the question."""

    depths: dict[str, int]
    answered_without_models: list[str]


def write_record(
    submission_path: Path,
    system: System,
    batch: Batch,
    answers: Mapping[str, AnswerResult],
    deadline_report: DeadlineReport | None,
    context: Context,
) -> None:
    record = {
        "format": FORMAT,
        "program": __version__,
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
        "submission_sha256": hashlib.sha256(submission_path.read_bytes()).hexdigest(),
        "system": system.name,
        "phase": "Synergy" if batch.synergy else batch.phase,
        "edition": batch.file.edition,
        "batch": batch.file.batch,
        "round": batch.file.round,
        "input": _describe_file(batch.input),
        "feedback": list(map(_describe_file, batch.feedback)),
        "corpus": _describe_corpus(batch, context) if batch.needs_retrieval else None,
        "settings": {name: getattr(system.settings, name) for name in _RECORDED_SETTINGS},
        "deadline": deadline_report,
        "stages": [_describe_step(step, context) for step in system.steps],
        "tokens": count_tokens(answers),
        "answers": {question_id: _describe_answer(item) for question_id, item in answers.items()},
    }
    write_json(get_record_path(submission_path), msgspec.to_builtins(record))


def count_tokens(answers: Mapping[str, AnswerResult]) -> dict[str, int]:
    """The tokens that chat models used for these answers, in this run or an earlier one."""
    slot_results = [item for result in answers.values() for item in result.slot_results.values()]
    replies = [reply for slot_result in slot_results for _, reply in slot_result.attempts]
    return {
        "prompt": sum(reply.prompt_tokens for reply in replies),
        "reply": sum(reply.reply_tokens for reply in replies),
    }


def _describe_answer(result: AnswerResult) -> dict[str, Any]:
    return {
        kind: {
            "stages": [step.key or step.name for step in steps],
            "confidence": reply.confidence,
            "snippets": reply.sources,
            "faults": {
                step.key: item.error_message for step, item in attempts if item.error_message
            },
        }
        for kind, (reply, steps, attempts, _) in result.slot_results.items()
    }


def _describe_corpus(batch: Batch, context: Context) -> dict[str, Any]:
    scope = context.corpus.get_scope(batch.questions[0])
    return {"name": context.corpus_name, "version": context.corpus.version, "scope": scope}


def _describe_file(file: InputFile) -> dict[str, str]:
    return {"name": file.source.name, "sha256": file.sha256}


def _describe_step(step: Step, context: Context) -> dict[str, Any]:
    return {
        "slot": step.slot,
        "stage": step.name,
        "weight": step.weight,
        # A built-in stage is a record of its settings, defaults included.
        "settings": step.stage if isinstance(step.stage, msgspec.Struct) else step.settings,
        "models": step.stage.dependencies(context) if isinstance(step.stage, Dependent) else {},
    }

"""From questions with their evidence to exact answers, and then to ideal answers."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from bioasq.core.errors import InputError
from bioasq.core.records import MAX_ENTRIES, MAX_ENTRY_CHARACTERS, Answer, Question, Reply
from bioasq.core.text.ideal import finalize_ideal_answer
from bioasq.pipeline.answer_fusion import fuse_replies
from bioasq.pipeline.deadline import UNLIMITED, TimeBudget
from bioasq.pipeline.steps import check_results, run_step
from bioasq.pipeline.systems import Step, System, build_default_step
from bioasq.pipeline.tables import EXACT_SLOTS, AnswerSlot
from bioasq.stages.context import Context

# These need no model, and answer the questions that a system's own stages leave unanswered.
_DEFAULT_STAGES = {"yesno": "cues", "factoid": "phrases", "list": "phrases", "ideal": "lead"}


class SlotResult(NamedTuple):
    """`reply` is fused from the replies of `steps`. `attempts` has every stage that replied."""

    reply: Reply
    steps: list[Step]
    attempts: list[tuple[Step, Reply]]
    timed_out: bool = False


class AnswerResult(NamedTuple):
    """`slot_results` has the keys "ideal" and, if the question type has one, "exact"."""

    answer: Answer
    slot_results: dict[str, SlotResult]


def answer_questions(
    system: System, questions: Sequence[Question], context: Context, budget: TimeBudget = UNLIMITED
) -> list[AnswerResult]:
    """Answer each question from its `snippets`."""
    if budget.is_limited:
        # Loads and caches the default stages now, so that they cost no time after the deadline.
        answer_questions(system.select_slots(()), questions, context)
    exact_results = answer_exactly(system, questions, context, budget)
    inputs, results = dict(enumerate(questions)), []
    for index, result in exact_results.items():
        inputs[index] = replace(inputs[index], answer=Answer(result.reply.exact))
    for index, ideal in _run_slot(system, "ideal", inputs, context, budget).items():
        text = finalize_ideal_answer("".join(ideal.reply.ideal), inputs[index])
        exact = {"exact": exact_results[index]} if index in exact_results else {}
        answer = Answer(inputs[index].answer.exact, (text,))
        results.append(AnswerResult(answer, exact | {"ideal": ideal}))
    return results


def answer_exactly(
    system: System, questions: Sequence[Question], context: Context, budget: TimeBudget = UNLIMITED
) -> dict[int, SlotResult]:
    """By index, for the questions whose type has an exact answer."""
    results: dict[int, SlotResult] = {}
    for slot in EXACT_SLOTS:
        selected = {i: question for i, question in enumerate(questions) if question.type == slot}
        results |= _run_slot(system, slot, selected, context, budget)
    return results


def _run_slot(
    system: System,
    slot: AnswerSlot,
    questions: dict[int, Question],
    context: Context,
    budget: TimeBudget,
) -> dict[int, SlotResult]:
    """The slot's stages answer first, then its fallbacks, and then the default stage."""
    steps = system.get_steps(slot)
    tiers = [
        ([step for step in steps if not step.fallback], budget),
        ([step for step in steps if step.fallback], budget),
        ([build_default_step(slot, _DEFAULT_STAGES[slot], context.workspace)], UNLIMITED),
    ]
    results = dict.fromkeys(questions, SlotResult(Reply(), [], []))
    for tier, tier_budget in tiers:
        pending = {index: questions[index] for index in results if not results[index].steps}
        runs = []
        for step in tier:
            compute = partial(_call_stage, step, context)
            runs.append((step, run_step(step, pending, Reply, compute, context, tier_budget)))
        for index in pending:
            attempts = [(step, replies[index]) for step, replies in runs if index in replies]
            answered = [(step, reply) for step, reply in attempts if reply.exact or reply.ideal]
            weighted = [(reply, step.weight) for step, reply in answered]
            results[index] = SlotResult(
                fuse_replies(slot, weighted, system.settings) if answered else Reply(),
                [step for step, _ in answered],
                results[index].attempts + attempts,
                results[index].timed_out or len(attempts) < len(tier),
            )
    return results


def _call_stage(step: Step, context: Context, questions: list[Question]) -> list[Reply]:
    answers = step.stage.answer(questions, context)
    check_results(step, answers, len(questions), lambda item: isinstance(item, Answer), "an Answer")
    return [_normalize_answer(step, *pair) for pair in zip(questions, answers, strict=True)]


def _normalize_answer(step: Step, question: Question, answer: Answer) -> Reply:
    """The part of `answer` that the step's slot is for, within the official limits."""
    error_prefix = f"Stage {step.name} gave question {question.id} a malformed answer"
    fields: dict[str, Any] = msgspec.structs.asdict(answer)
    fields |= {"exact": None} if step.slot == "ideal" else {"ideal": ()}
    try:
        reply = msgspec.convert(msgspec.to_builtins(fields, enc_hook=float), Reply)
    except (msgspec.ValidationError, TypeError) as error:
        raise InputError(f"{error_prefix}: {str(error).replace('`$.', '`')}.") from None
    if step.slot == "ideal":
        return replace(reply, ideal=tuple(filter(str.strip, reply.ideal))[:1])
    if not reply.exact or (step.slot == "yesno" and reply.exact in ("yes", "no")):
        return reply
    if step.slot == "yesno" or isinstance(reply.exact, str):
        expected = '"yes" or "no"' if step.slot == "yesno" else 'entries such as (("a",), ("b",))'
        raise InputError(f"{error_prefix}: {reply.exact!r:.60} in place of {expected}.")
    entries: dict[str, tuple[str]] = {}
    for entry in reply.entries:
        if text := " ".join(entry.split())[:MAX_ENTRY_CHARACTERS].rstrip():
            entries.setdefault(text.lower(), (text,))
    return replace(reply, exact=tuple(entries.values())[: MAX_ENTRIES[step.slot]])

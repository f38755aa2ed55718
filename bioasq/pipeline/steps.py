"""Running one step of a system on the inputs whose results are not cached yet."""

from collections.abc import Callable, Mapping, Sequence
from itertools import batched
from typing import Any

from bioasq.core.cache import compute_digest
from bioasq.core.errors import InputError
from bioasq.core.progress import track_progress
from bioasq.pipeline.deadline import TimeBudget
from bioasq.pipeline.registry import get_code_version
from bioasq.pipeline.systems import Step
from bioasq.pipeline.tables import EVIDENCE_SLOTS, EXACT_SLOTS
from bioasq.stages.context import Context
from bioasq.stages.protocols import Dependent

# Results are stored after each chunk, so a killed run loses little.
_QUESTIONS_PER_CHUNK = 8
# The slots of one group share models.
_SLOT_GROUPS = dict.fromkeys(EVIDENCE_SLOTS, "evidence") | dict.fromkeys(EXACT_SLOTS, "exact")


def run_step[Input, Result](
    step: Step,
    inputs: Mapping[int, Input],
    result_type: Any,
    compute: Callable[[list[Input]], Sequence[Result]],
    context: Context,
    budget: TimeBudget,
    get_key: Callable[[Input], object] = lambda value: value,
) -> dict[int, Result]:
    """Return the result of each input, except where `budget` ran out first."""
    cache, stage, step_key = context.workspace.cache, step.stage, ""
    version = get_code_version(stage)
    if inputs:
        # `dependencies` may download a model.
        with budget.enforce():
            dependencies = stage.dependencies(context) if isinstance(stage, Dependent) else None
            step_key = compute_digest(step.name, step.settings, dependencies, version)
    if not step_key:
        return {}
    keys = {index: compute_digest(step_key, get_key(value)) for index, value in inputs.items()}
    results = cache.get(step.slot, list(keys.values()), result_type)
    missing = {key: inputs[index] for index, key in keys.items() if key not in results}
    if missing and budget.remaining_seconds:
        context.begin_step(_SLOT_GROUPS.get(step.slot, step.slot))
        questions_per_chunk = getattr(stage, "questions_per_chunk", _QUESTIONS_PER_CHUNK)
        with track_progress(f"{step.slot}: {step.label}", len(missing)) as advance:
            for chunk in batched(missing, questions_per_chunk, strict=False):
                with budget.enforce():
                    results |= zip(chunk, compute([missing[key] for key in chunk]), strict=True)
                final_results = {key: results[key] for key in chunk if _is_final(results.get(key))}
                cache.put(step.slot, final_results)
                advance(len(chunk))
                if not budget.remaining_seconds:
                    break
    return {index: results[key] for index, key in keys.items() if key in results}


def _is_final(result: object) -> bool:
    """A failure may be transient, so it is not cached."""
    return result is not None and not getattr(result, "error_message", "")


def check_results(
    step: Step, results: Any, count: int, is_valid: Callable[[Any], bool], expected: str
) -> None:
    """Raise InputError unless a stage returned `count` valid results."""
    has_count = isinstance(results, Sequence) and len(results) == count
    if not (has_count and all(map(is_valid, results))):
        raise InputError(f"Stage {step.name} must return {expected} for each question.")

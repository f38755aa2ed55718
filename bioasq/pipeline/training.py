"""Training the models and indexes that a set of systems still lacks."""

import time
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from bioasq.core.cache import compute_digest
from bioasq.core.log import logger
from bioasq.core.progress import format_duration
from bioasq.pipeline.systems import Step, System, load_systems
from bioasq.search.dense import Dense
from bioasq.stages.context import Context
from bioasq.stages.protocols import Trainable

# `run` does not start longer training than this without confirmation.
MAX_UNCONFIRMED_SECONDS = 600


def find_untrained_steps(systems: Sequence[System], context: Context) -> list[Step]:
    """One step for each missing model, however many systems and slots use it."""
    steps = {
        compute_digest(step.name, step.settings): step
        for system in systems
        for step in system.steps
        if isinstance(step.stage, Trainable)
    }
    return [step for step in steps.values() if not step.stage.is_trained(context)]


def describe_steps(steps: Sequence[Step]) -> str:
    def describe(step: Step) -> str:
        index = "a dense index" if isinstance(step.stage, Dense) else "a passage index"
        return index if step.slot == "retrieve" else step.label

    return ", ".join(dict.fromkeys(map(describe, steps)))


def estimate_total_seconds(steps: Sequence[Step], context: Context) -> float:
    """Tasks that several steps share are counted once."""
    tasks = dict(task for step in steps for task in step.stage.estimate(context).items())
    return sum(tasks.values())


def train_systems(
    systems: Sequence[System], context: Context, approve: Callable[[float], None] | None = None
) -> list[Step]:
    """Return the steps that were trained. `approve` gets the estimated seconds, and may raise."""
    if not (steps := find_untrained_steps(systems, context)):
        return []
    logger.info(f"To train: {describe_steps(steps)}.")
    seconds = estimate_total_seconds(steps, context)
    logger.info(f"That will take about {format_duration(seconds)}.")
    if approve:
        approve(seconds)
    start_time = time.monotonic()
    for step in steps:
        context.begin_step(f"train {step.name}")
        step.stage.train(context)
    context.release_memory()
    logger.info(f"Trained in {format_duration(time.monotonic() - start_time)}.")
    return steps


def build_dense_index(context: Context) -> None:
    """Embed the corpus for `best`'s dense stage, with the workspace's settings for that stage."""
    (best,) = load_systems(context.workspace, ["best"])
    stages = [step.stage for step in best.steps if isinstance(step.stage, Dense)] or [Dense()]
    steps = tuple(
        Step("retrieve", "dense", {"stage": stage}, 1, replace(stage, optional=False))
        for stage in stages
    )
    train_systems([replace(best, steps=steps)], context)

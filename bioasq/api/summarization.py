"""Running a system's RAMSES on the user's own documents."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from bioasq.api.outputs import refuse_overwriting_inputs
from bioasq.api.running import TrainingConsent, create_approver
from bioasq.core.errors import InputError
from bioasq.core.files import write_atomically
from bioasq.core.log import logger
from bioasq.core.workspace import WorkspaceDirectory, format_command
from bioasq.pipeline.batches import create_context
from bioasq.pipeline.deadline import UNLIMITED
from bioasq.pipeline.steps import run_step
from bioasq.pipeline.systems import System, load_systems
from bioasq.pipeline.training import train_systems
from summarizer.clusters import DocumentCluster, Summary
from summarizer.files import read_clusters
from summarizer.ramses import Ramses


def train_summarizers(workspace: WorkspaceDirectory, names: Sequence[str], path: Path) -> None:
    systems = [_select_summarizer(system, path) for system in load_systems(workspace, names)]
    if not train_systems(systems, create_context(workspace, [])):
        logger.info("Nothing is left to train.")


def summarize_file(
    workspace: WorkspaceDirectory,
    path: Path,
    system_name: str,
    training_path: Path | None,
    output_path: Path | None,
    consent: TrainingConsent,
) -> tuple[bytes, dict[str, float]]:
    """Return the summaries as JSON Lines, and the scores of those that have a target."""
    clusters = read_clusters(path)
    system = _select_summarizer(load_systems(workspace, [system_name])[0], training_path)
    (step,) = system.steps
    if output_path:
        trained_on = step.stage.trained_on and workspace.root / step.stage.trained_on
        refuse_overwriting_inputs(workspace, output_path, [path, trained_on])
    if ids := [cluster.id for cluster in clusters if not cluster.documents]:
        logger.warning(f"{len(ids)} records have no document to summarize, such as {ids[0]}.")
    context = create_context(workspace, [])
    options = ["--summaries", str(training_path)] if training_path else ["--phase", "B"]
    command = format_command(workspace, "train", "--system", system_name, *options)
    train_systems([system], context, create_approver(consent, command))

    def summarize(chunk: list[DocumentCluster]) -> list[Summary]:
        return [step.stage.summarize(cluster, context) for cluster in chunk]

    inputs = {index: replace(cluster, target="") for index, cluster in enumerate(clusters)}
    summaries = run_step(step, inputs, Summary, summarize, context, UNLIMITED).values()
    pairs = list(zip(clusters, summaries, strict=True))
    json_lines = msgspec.json.Encoder().encode_lines(
        {
            "id": cluster.id,
            "summary": item.text,
            "documents": item.documents,
            "weights": item.weights,
        }
        for cluster, item in pairs
    )
    if output_path:
        write_atomically(output_path, json_lines)
    scored = [(summary.text, cluster.target) for cluster, summary in pairs if cluster.target]
    if not scored:
        return json_lines, {}
    from summarizer.metrics import compute_rouge_scores

    examples = {(example.context, example.target) for example in step.stage.build_examples(context)}
    if count := sum((cluster.context, cluster.target) in examples for cluster in clusters):
        logger.warning(f"The model was trained on {count} of these, so the scores are optimistic.")
    scores = compute_rouge_scores(*zip(*scored, strict=True))
    return json_lines, {"scored": len(scored)} | scores


def _select_summarizer(system: System, training_path: Path | None) -> System:
    """The system's RAMSES alone. With `training_path` it learns from that file, not from BioASQ."""
    steps = [step for step in system.steps if isinstance(step.stage, Ramses)]
    if len(steps) != 1:
        raise InputError(
            f"System {system.name} has {len(steps)} ramses stages; expected 1, as system 0 has."
        )
    (step,) = steps
    if training_path:
        changes = {"trained_on": str(training_path.resolve()), "max_examples": None}
        step = replace(step, settings=step.settings | changes, stage=replace(step.stage, **changes))
    return replace(system, steps=(step,))

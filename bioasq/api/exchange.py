"""Fusing runs, and converting between submissions and TREC files."""

from collections.abc import Sequence
from pathlib import Path

from bioasq.api.outputs import UsageError, refuse_overwriting_inputs
from bioasq.core.errors import InputError
from bioasq.core.log import logger
from bioasq.core.records import MAX_DOCUMENTS
from bioasq.core.workspace import WorkspaceDirectory
from submissions.format import Response
from submissions.scoring.feedback import remove_judged_items
from submissions.scoring.lookup import GoldLookup
from submissions.trec.format import format_qrels, format_run
from submissions.trec.fusion import fuse_responses
from submissions.trec.runs import read_run, read_submission_run, read_trec_run
from submissions.writer import write_submission

_MAX_WEIGHT = 1_000_000


def fuse_runs(
    lookup: GoldLookup, paths: Sequence[Path], output_path: Path, k: float, weights: Sequence[float]
) -> list[Response]:
    """Write the reciprocal rank fusion of `paths`. `weights` is empty, or has one per path."""
    if len(paths) < 2:
        raise UsageError("Give at least two files.")
    if weights and len(weights) != len(paths):
        raise UsageError(f"Give --weight {len(paths)} times, once for each file.")
    if invalid := [weight for weight in weights if not 0 < weight <= _MAX_WEIGHT]:
        raise UsageError(f"--weight is {invalid[0]}; expected a number in (0, {_MAX_WEIGHT}].")
    runs = [read_run(path, lookup) for path in paths]
    evaluation_set = runs[0].evaluation_set
    input_paths = [*paths, *lookup.explicit_paths, Path(evaluation_set.gold_file)]
    refuse_overwriting_inputs(lookup.workspace, output_path, input_paths)
    responses = fuse_responses(runs, k, weights)
    if any(response.is_answered for run in runs for response in run.responses):
        logger.warning("Answers are not fused, and are left out.")
    write_submission(output_path, responses, "A", synergy=evaluation_set.synergy)
    return responses


def import_trec_run(lookup: GoldLookup, path: Path, output_path: Path) -> list[Response]:
    """Write each question's top ten documents as a Phase A submission."""
    run = read_trec_run(path, lookup)
    input_paths = [path, *lookup.explicit_paths, Path(run.evaluation_set.gold_file)]
    refuse_overwriting_inputs(lookup.workspace, output_path, input_paths)
    responses = [Response(item.question, item.documents[:MAX_DOCUMENTS]) for item in run.responses]
    write_submission(output_path, responses, "A", synergy=run.evaluation_set.synergy)
    return responses


def export_trec_run(lookup: GoldLookup, path: Path, tag: str | None) -> str:
    """A submission's unjudged documents, as a TREC run."""
    run = read_submission_run(path, lookup)
    feedback = {question.id: question.feedback for question in run.evaluation_set.gold}
    responses = [
        remove_judged_items(item, feedback.get(item.question.id, item.question.feedback))
        for item in run.responses
    ]
    return format_run(responses, tag or path.stem)


def export_qrels(
    workspace: WorkspaceDirectory | None, path: Path, round: int | None, feedback: Sequence[Path]
) -> str:
    """A golden file's documents, as TREC qrels."""
    gold = GoldLookup(workspace, path, None, round, feedback).find_by_ids((), str(path)).gold
    if not any(question.documents for question in gold):
        raise InputError(f"{path}: has no gold documents. Name a golden file.")
    return format_qrels(gold)

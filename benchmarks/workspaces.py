"""Creating the benchmarks' workspaces, and running `bioasq` in them."""

import argparse
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.timing import Measurement, measure_command
from bioasq import GoldQuestion, Question
from bioasq.core.workspace import WorkspaceDirectory

type ScoresBySystem = dict[str, dict[str, float]]


def build_command(root: Path, *arguments: object) -> list[str]:
    return [str(Path(sys.executable).with_name("bioasq")), "-C", str(root), *map(str, arguments)]


def run_bioasq(root: Path, *arguments: object) -> Measurement:
    return measure_command(build_command(root, *arguments))


def score_systems(root: Path, systems: Sequence[str], *batch_options: str) -> ScoresBySystem:
    """Each system's official measures on one batch or round."""
    system_options = [f"--system={system}" for system in systems]
    command = build_command(root, "run", "--train", *batch_options, *system_options)
    paths = subprocess.check_output(command, text=True).splitlines()
    return {
        system: json.loads(subprocess.check_output(build_command(root, "score", path, "--json")))
        for system, path in zip(systems, paths, strict=True)
    }


def create_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the directory of real files")
    parser.add_argument("directory", type=Path, help="the workspace to create or reuse")
    return parser


def create_workspace(
    data: Path, root: Path, config: str = "", last_edition: int = 9
) -> WorkspaceDirectory:
    """Link the question files of `data` into `root`. Existing indexes and weights are reused."""
    (root / "data").mkdir(parents=True, exist_ok=True)
    for name in ("golden", "testsets", "synergy"):
        if not (root / "data" / name).exists():
            (root / "data" / name).symlink_to((data / name).resolve())
    editions = list(range(1, last_edition + 1))
    (root / "bioasq.toml").write_text(f"train_editions = {editions}\n{config}")
    return WorkspaceDirectory(root)


def create_pool_workspace(
    data: Path, root: Path, config: str = "", last_edition: int = 9
) -> WorkspaceDirectory:
    """As `create_workspace`, with the pool indexed as the corpus."""
    workspace = create_workspace(data, root, config, last_edition)
    run_bioasq(root, "index", data.resolve() / "pool")
    return workspace


def read_phase_b_pairs(
    workspace: WorkspaceDirectory, edition: int, batch: int
) -> list[tuple[Question, GoldQuestion]]:
    """The questions of a released Phase B test set that have gold, each with its gold."""
    (test_set,) = workspace.catalog.select(phase="B", edition=edition, batch=batch)
    (golden_file,) = workspace.catalog.select(kind="golden", edition=edition, batch=batch)
    gold_by_id = {gold.id: gold for gold in golden_file.read_questions()}
    return [
        (question.to_phase_b_question(), gold_by_id[question.id])
        for question in test_set.read_questions()
        if question.id in gold_by_id
    ]

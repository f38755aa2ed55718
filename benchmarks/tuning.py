"""300 trials of BM25 + RM3 on 10B1-5, compared with a new pyserini search for each trial.

    python -m benchmarks.tuning DATA DIRECTORY [--slow-way]

`bioasq tune` is timed end to end from an empty cache: JVM startup, candidate retrieval, trials,
confirmation and plots. The peer gets the study's settings and questions. It is timed after a
warm-up, on evenly spaced trials, and the mean is multiplied by 300. It searches to the system's
depth of 100, and again to depth 10, the minimum for MAP.

Existing indexes in DIRECTORY are reused. benchmarks.commands makes the same comparison on larger
corpora.
"""

import json
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

import optuna
from msgspec.structs import replace

from benchmarks.first_stage import (
    SPLITS,
    compute_map,
    index_with_anserini,
    list_golden_files,
    read_split,
    run_in_subprocess,
    search_with_anserini,
    search_with_bioasq,
)
from benchmarks.timing import Measurement
from benchmarks.workspaces import create_parser, run_bioasq
from bioasq import GoldQuestion
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.corpus.build import add_to_corpus
from bioasq.search.bm25 import Bm25
from bioasq.tuning.storage import open_journal
from rerankers.mining import PAPER_FIRST_STAGE

TRIAL_COUNT = 300


def build_indexes(data: Path, root: Path) -> None:
    """Index the pool with bioasq and with Anserini."""
    if (root / "built").exists():
        return
    if root.exists():
        raise SystemExit(f"{root} is incomplete, or was not created by this benchmark. Delete it.")
    root.mkdir(parents=True)
    (root / "bioasq.toml").touch()
    run_in_subprocess(add_to_corpus, WorkspaceDirectory(root), "pubmed", [data / "pool"])
    run_in_subprocess(index_with_anserini, data / "pool", root)
    shutil.rmtree(root / "json")
    (root / "built").touch()


def build_settings(values: dict[str, float]) -> Bm25:
    return replace(
        PAPER_FIRST_STAGE, **{name.rpartition(".")[2]: value for name, value in values.items()}
    )


def run_study(data: Path, root: Path, name: str, *options: str) -> tuple[dict, Measurement]:
    """Return the stored tuned system, and the measurement of `bioasq tune`."""
    for subdirectory in ("cache", "studies"):
        shutil.rmtree(root / subdirectory, ignore_errors=True)
    options += tuple(f"--questions={path}" for path in list_golden_files(data, "10B1-5"))
    measurement = run_bioasq(root, "tune", "--trials", TRIAL_COUNT, "--name", name, *options)
    return json.loads((root / f"studies/systems/{name}.json").read_bytes()), measurement


def time_peer_trials(
    root: Path, trials: Sequence[Bm25], questions: Sequence[GoldQuestion]
) -> tuple[float, float]:
    """The mean wall and CPU seconds per trial, after one that warms up the JVM."""
    search_with_anserini(root, trials[0], questions)
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    for settings in trials:
        search_with_anserini(root, settings, questions)
    wall_seconds, cpu_seconds = time.perf_counter() - wall_start, time.process_time() - cpu_start
    return wall_seconds / len(trials), cpu_seconds / len(trials)


def compare_speed(data: Path, root: Path, sample_size: int) -> dict:
    result, measurement = run_study(data, root, "simulated")
    print(f"  bioasq tune              {measurement}", flush=True)
    with open_journal(root / "studies/systems" / result["study"] / "trials.log") as storage:
        trials = optuna.load_study(study_name=result["study"], storage=storage.backend).trials
    sample = [trials[(2 * i + 1) * TRIAL_COUNT // (2 * sample_size)] for i in range(sample_size)]
    tuning_ids = result["tuning"]["questions"]
    questions = [question for question in read_split(data, "10B1-5") if question.id in tuning_ids]
    for depth in (100, 10):
        settings = [replace(build_settings(trial.params), depth=depth) for trial in sample]
        trial_seconds, _, _ = run_in_subprocess(time_peer_trials, root, settings, questions)
        wall_seconds, cpu_seconds = (TRIAL_COUNT * seconds for seconds in trial_seconds)
        print(
            f"  pyserini, depth {depth:<3}      {wall_seconds:7.1f} s wall {cpu_seconds:7.1f} s "
            f"CPU, from {sample_size} trials: {wall_seconds / measurement.wall_seconds:.1f}x "
            f"({cpu_seconds / measurement.cpu_seconds:.1f}x CPU)",
            flush=True,
        )
    return result


def report_quality(data: Path, root: Path, label: str, settings: Bm25) -> None:
    scores = []
    for split in SPLITS:
        questions = read_split(data, split)
        run, _, _ = run_in_subprocess(search_with_bioasq, root, "pubmed", settings, questions)
        scores.append(f"{split} {compute_map(questions, run):.4f}")
    print(f"  MAP of {label}: {', '.join(scores)}  {settings}", flush=True)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--slow-way", action="store_true", help="also run every trial on Lucene")
    parser.add_argument("--sample", type=int, default=10, help="trials that the peer is timed on")
    arguments = parser.parse_args()
    data, root = arguments.data.resolve(), arguments.directory / "pool"
    build_indexes(data, root)
    print(f"{root.name}, {TRIAL_COUNT} trials:", flush=True)
    results = {"the best trial": compare_speed(data, root, arguments.sample)}
    if arguments.slow_way:
        results["the best --exact trial"], measurement = run_study(data, root, "exact", "--exact")
        print(f"  bioasq tune --exact      {measurement}")
    report_quality(data, root, "the paper's settings", PAPER_FIRST_STAGE)
    for label, result in results.items():
        report_quality(data, root, label, build_settings(result["values"]))
        print(f"    on the tuning questions: {result['tuning']['tuned']:.4f}")


if __name__ == "__main__":
    main()

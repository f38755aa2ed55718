"""Time `bioasq score` and `leaderboard`, and compare them with the official programs.

    python -m benchmarks.scoring DATA [--evaluator BioASQEvaluation.jar --rouge ROUGE-1.5.5.pl]

DATA contains golden/, testsets/ and submissions/ with its official-scores.json. Each time is end
to end, and the median of several runs. ROUGE-1.5.5.pl needs its data directory beside it.
"""

import json
import os
import random
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

import click

from benchmarks.timing import Command, Measurement, measure_command, measure_median
from benchmarks.workspaces import build_command, create_workspace, run_bioasq
from bioasq.core.files import read_json, write_json
from bioasq.core.questions import parse_document_id
from submissions.format import format_document_id

# In the order of the evaluator's output, which includes the retired concepts and triples.
EVALUATOR_MEASURES = {
    "A": [
        f"{family}_{name}"
        for family in ("concepts", "documents", "snippets", "triples")
        for name in ("precision", "recall", "f1", "map", "gmap")
    ],
    "B": [
        *("yesno_accuracy", "factoid_strict", "factoid_lenient", "factoid_mrr"),
        *("list_precision", "list_recall", "list_f1"),
        *("yesno_macro_f1", "yesno_f1_yes", "yesno_f1_no"),
    ],
}

# The "questions" array of a golden file or a submission.
type Entries = list[dict[str, Any]]


def build_evaluator_command(jar: Path, phase: str, gold: Path, submission: Path) -> Command:
    main_class = "evaluation.EvaluatorTask1b"
    return ["java", "-cp", jar, main_class, f"-phase{phase}", "-e", 9, gold, submission]


def build_rouge_command(script: Path, gold: Entries, answers: Entries, directory: Path) -> Command:
    """Also write ROUGE's input files to `directory`, which is not included in its time."""
    answers_by_id = {entry["id"]: entry["ideal_answer"] for entry in answers}
    lines = []
    for entry_index, entry in enumerate(gold):
        paths = []
        for text_index, text in enumerate([answers_by_id[entry["id"]], *entry["ideal_answer"]]):
            paths.append(directory / f"{entry_index}.{text_index}.txt")
            paths[-1].write_bytes(b" ".join(text.encode("ascii", "ignore").split()))
        lines.append(" ".join(map(str, paths)))
    (directory / "pairs").write_text("\n".join(lines))
    flags = ["-c", 95, "-2", 4, "-u", "-x", "-n", 4, "-d", "-z", "SPL"]
    return ["perl", script, "-e", script.with_name("data"), *flags, directory / "pairs"]


def parse_rouge_means(stdout: str) -> dict[str, float]:
    """ROUGE's own averages are bootstrapped, so average its five-digit values per question."""
    means = {}
    for name, family in (("2", "rouge2"), ("SU4", "rougesu4")):
        rows = re.findall(rf"ROUGE-{name} Eval \S+ R:(\S+) P:(\S+) F:(\S+)", stdout)
        for column, measure in enumerate(("recall", "precision", "f1")):
            means[f"{family}_{measure}"] = fmean(float(row[column]) for row in rows)
    return means


def read_normalized_gold(path: Path) -> Entries:
    """Give all document URLs one format, since the evaluator compares them as strings."""

    def normalize_url(url: str) -> str:
        return format_document_id(parse_document_id(url), False)

    entries = read_json(path)["questions"]
    for entry in entries:
        entry["documents"] = list(map(normalize_url, entry["documents"]))
        for snippet in entry["snippets"]:
            snippet["document"] = normalize_url(snippet["document"])
    return entries


def replicate_entries(entries: Entries, factor: int) -> Entries:
    """The copies have distinct ids and reference texts, so that no cached result is shared."""
    copies = []
    for index in range(factor):
        for entry in entries:
            ideal = entry.get("ideal_answer", "")
            ideal = [text + " " * index for text in ideal] if isinstance(ideal, list) else ideal
            copies.append(entry | {"id": entry["id"] + "x" * index, "ideal_answer": ideal})
    return copies


def time_score(
    data: Path, directory: Path, jar: Path | None, rouge: Path | None, run_count: int
) -> None:
    root = create_workspace(data, directory / "score").root
    for name, case in read_json(data / "submissions" / "official-scores.json").items():
        path = data / "submissions" / name
        if subprocess.run(build_command(root, "score", path), capture_output=True).returncode:
            repair_arguments = ["validate", path, "--fix", "--out", path := directory / name]
            measure_command(build_command(root, *repair_arguments), quiet=True)
        for factor in (1, 10) if name.startswith("12b") and "batch2" in name else (1,):
            gold = replicate_entries(read_normalized_gold(data / "golden" / case["gold"]), factor)
            answers = replicate_entries(read_json(path)["questions"], factor)
            write_json(gold_path := directory / "gold.json", {"questions": gold})
            write_json(submission_path := directory / "input" / name, {"questions": answers})
            gold_options = ["--gold", gold_path] if factor > 1 else []
            command = build_command(root, "score", submission_path, "--json", *gold_options)
            measurement = measure_median(command, run_count, quiet=True)
            line = f"{name:<32} x{factor:<2} bioasq {measurement}"
            if jar and rouge:
                commands = [build_evaluator_command(jar, case["phase"], gold_path, submission_path)]
                if case["phase"] == "B":
                    commands.append(build_rouge_command(rouge, gold, answers, directory))
                peer_run_count = run_count if factor == 1 else 1
                peers = [measure_median(command, peer_run_count, True) for command in commands]
                line += _format_comparison(measurement, peers, case["phase"])
            print(line, flush=True)


def _format_comparison(measurement: Measurement, peers: list[Measurement], phase: str) -> str:
    wall_seconds = sum(peer.wall_seconds for peer in peers)
    cpu_seconds = sum(peer.cpu_seconds for peer in peers)
    text = (
        f"  peer {wall_seconds:.2f} s  {wall_seconds / measurement.wall_seconds:5.1f}x "
        f"({cpu_seconds / measurement.cpu_seconds:4.1f}x CPU)"
    )
    scores, evaluator_values = json.loads(measurement.stdout), map(float, peers[0].stdout.split())
    peer_scores = {"evaluator": dict(zip(EVALUATOR_MEASURES[phase], evaluator_values, strict=True))}
    if phase == "B":
        peer_scores["ROUGE"] = parse_rouge_means(peers[1].stdout)
    for name, expected in peer_scores.items():
        difference = max(abs(scores[key] - expected[key]) for key in expected if key in scores)
        text += f"  max difference from {name} {difference:.0e}"
    return text


def time_leaderboard(data: Path, directory: Path, submission_count: int, run_count: int) -> None:
    """The submissions are shuffled copies of two real ones, half of each phase."""
    root = create_workspace(data, directory / f"leaderboard-{submission_count}").root
    names = ("12b_phaseA_batch2_UR-IW-5.json", "12b_phaseB_batch2_mibi.json")
    rng = random.Random(0)
    for index in range(submission_count):
        entries = read_json(data / "submissions" / names[index % 2])["questions"]
        for entry in entries:
            for value in entry.values():
                if isinstance(value, list):
                    rng.shuffle(value)
        write_json(root / "submissions" / f"{index}.json", {"questions": entries})

    command = build_command(root, "leaderboard", "--json", "--html", root / "page.html")
    if submission_count <= 100:
        measure_command(command, quiet=True)  # ranx compiles on its first use.
    run_bioasq(root, "cache", "--prune")
    uncached = measure_command(command, quiet=True)
    cached = measure_median(command, run_count, quiet=True)
    row_count = sum(len(board["rows"]) for board in json.loads(uncached.stdout)["boards"])
    print(
        f"leaderboard --html, {row_count} submissions: uncached {uncached}, cached {cached}",
        flush=True,
    )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--evaluator", type=click.Path(exists=True, path_type=Path))
@click.option("--rouge", type=click.Path(exists=True, path_type=Path))
@click.option("--runs", "run_count", default=3, show_default=True)
def main(data: Path, evaluator: Path | None, rouge: Path | None, run_count: int) -> None:
    if bool(evaluator) != bool(rouge):
        raise click.UsageError("Pass both --evaluator and --rouge, or neither.")
    with tempfile.TemporaryDirectory() as directory:
        # An installed program has compiled bytecode, regardless of this shell's environment.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = f"{directory}/bytecode"
        time_score(data, Path(directory), evaluator, rouge, run_count)
        time_leaderboard(data, Path(directory), 100, run_count)
        time_leaderboard(data, Path(directory), 1000, 1)


if __name__ == "__main__":
    main()

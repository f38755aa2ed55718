"""End-to-end times of every command, on small and large inputs, compared with its peer if any.

    python -m benchmarks.commands DATA DIRECTORY [--records N...] [--groups NAME...]
        [--evaluator JAR]

Group `corpus` uses N generated records (see generated_records.py), plus the pool so that there is
gold to tune on. `files` uses a real submission, at its own size and at ten times it. `models`
trains and summarizes. The peers are in peers.py, and need wget and `pip install pubmed_parser`.
Use a separate environment: pubmed_parser installs a package `tests`, which shadows this project's.
The generated records in DIRECTORY are reused, and the rest is recreated. Three million need 25 GB.
"""

import hashlib
import json
import os
import random
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

from benchmarks import generated_records, scoring
from benchmarks.timing import Command, measure_median
from benchmarks.workspaces import build_command, create_parser, create_workspace, run_bioasq
from bioasq import read_questions
from bioasq.core.files import get_disk_usage, read_json, write_json
from bioasq.core.java import find_java_home

GROUPS = ["files", "models", "corpus"]
# For commands that take under a second.
_FAST_RUN_COUNT = 5
_PEER_TRIAL_COUNT = 2
_MAX_FETCHED_FILES = 20
_BATCH_OPTIONS = ("--edition=12", "--batch=3", "--phase=A")
_QUERY = "enzyme replacement therapy in Pompe disease"


def build_peer_command(*arguments: object) -> Command:
    return [sys.executable, "-m", "benchmarks.peers", *arguments]


def report_time(
    label: str, command: Command, peer_command: Command | None = None, run_count: int = 1
) -> None:
    measurement = measure_median(command, run_count, quiet=True)
    print(f"  {label:<22}{measurement}", end="", flush=True)
    if peer_command:
        peer = measure_median(peer_command, run_count, quiet=True)
        print(f"   peer {peer}  {peer.wall_seconds / measurement.wall_seconds:5.2f}x", end="")
    print(flush=True)


def time_indexing(data: Path, root: Path, record_count: int) -> None:
    files = generated_records.generate_baseline(data, record_count, root.with_name("records"))
    served_files = files[:_MAX_FETCHED_FILES]
    with _serve_mirror(served_files, root / "mirror") as url:
        wget = (
            f"wget -qr -np -nd -P {root}/wget {url}/baseline/ && cd {root}/wget && md5sum -c *md5"
        )
        fetch = build_command(root, "fetch", "pubmed", "--only=baseline", "--url", url)
        report_time(f"fetch, {len(served_files)} files", fetch, ["sh", "-c", wget])
    index_command = build_command(root, "index", *files)
    report_time("index", index_command, build_peer_command("index_xml", root, *files))
    shutil.rmtree(root / "json")
    size, peer_size = (
        get_disk_usage(root / name) / record_count for name in ("corpora", "anserini")
    )
    print(f"  bytes per record: {size:,.0f}, which is {size / peer_size:.1%} of {peer_size:,.0f}")
    report_time("index, nothing new", index_command, run_count=_FAST_RUN_COUNT)
    update_file = generated_records.generate_update(data, record_count, root)
    report_time("index, an update", build_command(root, "index", update_file))


def time_searching(data: Path, root: Path) -> None:
    # Imported late, since a child's peak memory starts from that of this process.
    from benchmarks.tuning import compare_speed

    run_bioasq(root, "index", data / "pool")
    for name, peer_function, argument in (
        ("search", "search_index", _QUERY),
        ("show", "show_document", generated_records.FIRST_ID + 1),
    ):
        peer_command = build_peer_command(peer_function, root, argument)
        report_time(name, build_command(root, name, argument), peer_command, _FAST_RUN_COUNT)
    report_time("doctor, rm3", build_command(root, "doctor", *_BATCH_OPTIONS, "--system=rm3"))
    peer_command = build_peer_command("run_rm3", root, data / "golden/12B3_golden.json")
    run_command = build_command(root, "run", *_BATCH_OPTIONS)
    report_time("run, rm3", [*run_command, "--system=rm3"], peer_command)
    report_time("run, pretrained", [*run_command, "--system=pretrained"])
    report_time("the same, cached", [*run_command, "--system=pretrained"])
    report_time("cache", build_command(root, "cache"), run_count=_FAST_RUN_COUNT)
    compare_speed(data, root, _PEER_TRIAL_COUNT)


def time_file_commands(data: Path, root: Path, factor: int, jar: Path | None) -> None:
    gold = scoring.read_normalized_gold(data / "golden/12B2_golden.json")
    gold_path, qrels_path = root / "data/12B2_golden.json", root / "qrels"
    write_json(gold_path, {"questions": scoring.replicate_entries(gold, factor)})
    run_bioasq(root, "trec", "qrels", gold_path, "--out", qrels_path)
    entries = read_json(data / "submissions/12b_phaseA_batch2_UR-IW-5.json")["questions"]
    files = [root / f"submissions/{index}.json" for index in range(5)]
    run_paths, rng = [root / f"{file.stem}.trec" for file in files], random.Random(0)
    for file, run_path in zip(files, run_paths, strict=True):
        for entry in entries:
            rng.shuffle(entry["documents"])
        write_json(file, {"questions": scoring.replicate_entries(entries, factor)})
        run_bioasq(root, "trec", "export", file, "--out", run_path)
    evaluator = scoring.build_evaluator_command(jar, "A", gold_path, files[0]) if jar else None
    ranx_fusion = build_peer_command("fuse_runs", root / "ranx.json", *run_paths)
    cases: list[tuple[str, Command, Command | None]] = [
        ("validate", [files[0]], None),
        ("score", [files[0]], evaluator),
        ("trec", ["export", files[0]], None),
        ("fuse", [*run_paths, "--out", root / "out.json"], ranx_fusion),
        ("leaderboard", [], build_peer_command("compare_runs", qrels_path, *run_paths)),
    ]
    for name, arguments, peer_command in cases:
        report_time(name, build_command(root, name, *arguments), peer_command, 3)


def time_model_commands(data: Path, root: Path) -> None:
    demo = root / "demo"
    report_time("--help", build_command(root, "--help"), run_count=_FAST_RUN_COUNT)
    report_time("systems", build_command(root, "systems"), run_count=_FAST_RUN_COUNT)
    report_time("init", build_command(root, "init", "empty"), run_count=_FAST_RUN_COUNT)
    report_time("init --demo", build_command(root, "init", "demo", "--demo"))
    report_time("doctor, the sample", build_command(demo, "doctor", "--phase=A", "--system=2"))
    report_time("train, the sample", build_command(demo, "train", "--phase=A", "--system=2"))
    report_time("run, the sample", build_command(demo, "run", "--batch=3", "--system=2"))
    run_bioasq(root, "index", data / "pool")
    report_time("train, 600 questions", build_command(root, "train", "--phase=A", "--edition=12"))
    clusters = [
        {
            "context": question.body,
            "documents": [snippet.text for snippet in question.snippets],
            "target": question.answer.ideal[0],
        }
        for question in read_questions(data / "golden/9B1_golden.json")
        if question.answer.ideal
    ]
    subsets = {"training": clusters[:8], "3": clusters[8:11], "30": clusters[11:41]}
    for name, subset in subsets.items():
        (root / name).write_text("\n".join(map(json.dumps, subset)))
    run_bioasq(root, "train", "--summaries", root / "training")
    for name in ("3", "30"):
        command = build_command(root, "summarize", root / name, "--trained-on", root / "training")
        report_time(f"summarize, {name} records", command)


class _SilentHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def _serve_mirror(files: list[Path], directory: Path) -> Iterator[str]:
    """Serve `files` and their checksums on loopback, and yield the URL."""
    (directory / "baseline").mkdir(parents=True)
    for file in files:
        (directory / "baseline" / file.name).symlink_to(file)
        checksum = hashlib.md5(file.read_bytes()).hexdigest()
        (directory / f"baseline/{file.name}.md5").write_text(f"MD5({file.name})= {checksum}\n")
    handler = partial(_SilentHandler, directory=directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--records", type=int, nargs="+", default=[300_000, 3_000_000])
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--evaluator", type=Path, help="BioASQEvaluation.jar")
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    # An installed program has compiled bytecode, regardless of this shell's environment.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["JAVA_HOME"] = str(find_java_home())

    def recreate_root(title: str) -> Path:
        print(title, flush=True)
        root: Path = arguments.directory.resolve() / title.replace(" ", "-")
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir(parents=True)
        (root / "bioasq.toml").touch()
        return root

    for factor in (1, 10) if "files" in arguments.groups else ():
        root = recreate_root(f"{85 * factor} questions")
        time_file_commands(data, root, factor, arguments.evaluator)
    if "models" in arguments.groups:
        config = "systems.best.rerank.cross-encoder.max_questions = 600"
        time_model_commands(data, create_workspace(data, recreate_root("models"), config).root)
    for record_count in arguments.records if "corpus" in arguments.groups else ():
        root = create_workspace(data, recreate_root(f"{record_count} records")).root
        time_indexing(data, root, record_count)
        time_searching(data, root)


if __name__ == "__main__":
    main()

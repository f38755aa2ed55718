"""First-stage quality and speed, compared with Anserini's BM25 + RM3.

    python -m benchmarks.first_stage DATA

DATA contains golden/, pool/ and scifact/. Each searcher is timed in a new process, from opening
its index to the last ranking.
"""

import argparse
import json
import multiprocessing
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from xopen import xopen

from benchmarks import peers, scifact
from bioasq import Context, GoldQuestion, read_questions
from bioasq.core.java import find_java_home
from bioasq.core.measures.documents import compute_average_precision
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.corpus.build import add_to_corpus
from bioasq.search.bm25 import Bm25
from rerankers.mining import PAPER_FIRST_STAGE

SPLITS = {"10B1-5": "10B[1-5]_*", "12B": "12B*"}

# The ranked document ids of each question.
type Run = Sequence[Sequence[str]]


def evaluate_scifact(data: Path, root: Path) -> float:
    """BM25's nDCG@10 on the test split."""
    add_to_corpus(WorkspaceDirectory(root), "scifact", [data / "scifact/corpus.jsonl.gz"])
    questions = scifact.read_split(data, "test")
    return scifact.compute_ndcg(
        questions, search_with_bioasq(root, "scifact", Bm25(k1=0.9, b=0.4), questions)
    )


def list_golden_files(data: Path, split: str) -> list[Path]:
    return sorted((data / "golden").glob(SPLITS[split]))


def read_split(data: Path, split: str) -> list[GoldQuestion]:
    paths = list_golden_files(data, split)
    return [question for path in paths for question in read_questions(path)]


def compute_map(questions: Sequence[GoldQuestion], run: Run) -> float:
    return mean(
        compute_average_precision(doc_ids[:10], question.documents)
        for question, doc_ids in zip(questions, run, strict=True)
        if question.documents
    )


def search_with_bioasq(
    root: Path, corpus: str, settings: Bm25, questions: Sequence[GoldQuestion]
) -> Run:
    context = Context(WorkspaceDirectory(root), corpus)
    rankings = settings.retrieve([question.to_question() for question in questions], context)
    return [ranking.ids for ranking in rankings]


def index_with_anserini(source_directory: Path, root: Path) -> None:
    (root / "json").mkdir()
    for index, path in enumerate(sorted(source_directory.iterdir())):
        with xopen(path, threads=0) as lines, (root / f"json/{index}.jsonl").open("w") as output:
            for record in map(json.loads, lines):
                contents = f"{record['title']}\n{record['abstract']}"
                print(json.dumps({"id": record["pmid"], "contents": contents}), file=output)
    peers.index_json(root)


def search_with_anserini(root: Path, settings: Bm25, questions: Sequence[GoldQuestion]) -> Run:
    rm3 = settings.fb_terms, settings.fb_docs, settings.original_query_weight
    searcher = peers.open_searcher(root, settings.k1, settings.b, rm3)
    return [
        [hit.docid for hit in searcher.search(question.body, settings.depth)]
        for question in questions
    ]


def run_in_subprocess[T](function: Callable[..., T], *arguments: Any) -> tuple[T, float, float]:
    """Return the result of `function`, its wall seconds and its CPU seconds."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        return executor.submit(_time_call, function, *arguments).result()


def _time_call[T](function: Callable[..., T], *arguments: Any) -> tuple[T, float, float]:
    os.environ["JAVA_HOME"] = str(find_java_home())
    # Anserini logs to both stdout and stderr.
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    result = function(*arguments)
    return result, time.perf_counter() - wall_start, time.process_time() - cpu_start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of real files")
    data = parser.parse_args().data
    with TemporaryDirectory() as directory:
        root = Path(directory)
        (root / "bioasq.toml").touch()
        print(f"SciFact nDCG@10, BM25 (0.9, 0.4): {evaluate_scifact(data, root):.4f}")
        add_to_corpus(WorkspaceDirectory(root), "pool", [data / "pool"])
        run_in_subprocess(index_with_anserini, data / "pool", root)
        for split in SPLITS:
            questions = read_split(data, split)
            bm25_map = compute_map(questions, search_with_bioasq(root, "pool", Bm25(), questions))
            print(f"{split}, {len(questions)} questions. BM25 (0.9, 0.4): MAP {bm25_map:.4f}")
            search_arguments = PAPER_FIRST_STAGE, questions
            for name, (run, wall_seconds, cpu_seconds) in {
                "bioasq": run_in_subprocess(search_with_bioasq, root, "pool", *search_arguments),
                "Anserini": run_in_subprocess(search_with_anserini, root, *search_arguments),
            }.items():
                print(
                    f"  RM3, {name:<8}  MAP {compute_map(questions, run):.4f}  "
                    f"{wall_seconds:5.1f} s wall  {cpu_seconds:5.1f} s CPU"
                )


if __name__ == "__main__":
    main()

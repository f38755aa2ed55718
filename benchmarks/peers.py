"""Third-party equivalents of the commands, run as `python -m benchmarks.peers FUNCTION ...`.

bioasq is not imported, so its startup time is not counted for them. Anserini is called as pyserini
calls it, but without pyserini's import of torch. JAVA_HOME must point to Java 21.
"""

import json
import multiprocessing
import os
import sys
from pathlib import Path
from typing import Any


def _load_anserini_class(name: str) -> Any:
    from pyserini.pyclass import autoclass

    return autoclass(f"io.anserini.{name}")


def index_json(root: Path) -> None:
    """Store positions, document vectors and raw text, as pyserini's guide requires for RM3."""
    arguments = ["-collection", "JsonCollection", "-threads", str(os.cpu_count())]
    arguments += ["-storePositions", "-storeDocvectors", "-storeRaw"]
    _load_anserini_class("index.IndexCollection").main(
        [*arguments, "-input", str(root / "json"), "-index", str(root / "anserini")]
    )


def open_searcher(
    root: Path, k1: float, b: float, rm3: tuple[int, int, float] | None = None
) -> Any:
    """`rm3` is (fb_terms, fb_docs, original_query_weight)."""
    searcher = _load_anserini_class("search.SimpleSearcher")(str(root / "anserini"))
    searcher.set_bm25(k1, b)
    if rm3:
        searcher.set_rm3(None, *rm3, False, True)
    return searcher


def index_xml(root: Path, *files: str) -> None:
    (root / "json").mkdir()
    tasks = [(file, root / f"json/{Path(file).name}.jsonl") for file in files]
    with multiprocessing.get_context("spawn").Pool() as pool:
        pool.starmap(_convert_to_jsonl, tasks, chunksize=1)
    index_json(root)


def _convert_to_jsonl(xml_file: str, output_path: Path) -> None:
    from pubmed_parser import parse_medline_xml

    with output_path.open("w") as output:
        for record in parse_medline_xml(xml_file):
            contents = f"{record['title']}\n{record['abstract']}"
            print(json.dumps({"id": record["pmid"], "contents": contents}), file=output)


def search_index(root: Path, query: str) -> None:
    searcher = open_searcher(root, 0.9, 0.4)
    for hit in searcher.search(query, 10):
        print(hit.docid, hit.score, searcher.doc_raw(hit.docid))


def show_document(root: Path, doc_id: str) -> None:
    print(open_searcher(root, 0.9, 0.4).doc_raw(doc_id))


def run_rm3(root: Path, questions_file: str) -> None:
    """Retrieve the documents of system `rm3` with their texts, without snippets or validation."""
    searcher = open_searcher(root, 0.6, 0.6, (16, 2, 0.9))
    for question in json.loads(Path(questions_file).read_bytes())["questions"]:
        print([searcher.doc_raw(hit.docid) for hit in searcher.search(question["body"], 100)[:10]])


def fuse_runs(output_path: Path, *run_files: str) -> None:
    import ranx

    runs = [ranx.Run.from_file(file, "trec") for file in run_files]
    ranx.fuse(runs, None, "rrf").save(str(output_path))


def compare_runs(qrels_path: Path, *run_files: str) -> None:
    import ranx

    qrels = ranx.Qrels.from_file(str(qrels_path), "trec")
    runs = [ranx.Run.from_file(file, "trec") for file in run_files]
    print(ranx.compare(qrels, runs, ["map@10", "ndcg@10", "recall@10"], make_comparable=True))


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])

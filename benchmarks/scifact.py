"""System `best`, trained and scored on SciFact.

    python -m benchmarks.scifact DATA DIRECTORY [--development]

The cross-encoder is trained on four fifths of the training queries, and the fusion on the held-out
fifth. --development scores that fifth instead of the test split.
"""

import csv
import json
from collections import defaultdict
from collections.abc import Sequence
from math import log2
from pathlib import Path
from statistics import mean

from benchmarks.workspaces import create_parser, run_bioasq
from bioasq import Context, GoldQuestion
from bioasq.core.cache import compute_digest
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.pipeline.phase_a import rank_documents
from bioasq.pipeline.systems import load_systems

CONFIG = (
    'systems.hybrid = { extends = "best", rerank = { cross-encoder = false, coverage = false } }'
)


def read_split(data: Path, split: str) -> list[GoldQuestion]:
    relevant_ids = defaultdict(list)
    with (data / f"scifact/qrels/{split}.tsv").open() as qrels:
        for row in csv.DictReader(qrels, delimiter="\t"):
            if int(row["score"]):
                relevant_ids[row["query-id"]].append(row["corpus-id"])
    queries = map(json.loads, (data / "scifact/queries.jsonl").read_bytes().splitlines())
    return [
        GoldQuestion(query["_id"], query["text"], documents=tuple(relevant_ids[query["_id"]]))
        for query in queries
        if query["_id"] in relevant_ids
    ]


def compute_ndcg(questions: Sequence[GoldQuestion], run: Sequence[Sequence[str]]) -> float:
    discounts, scores = [1 / log2(rank + 2) for rank in range(10)], []
    for question, doc_ids in zip(questions, run, strict=True):
        gold_ids = question.documents
        dcg = sum(discounts[rank] for rank, doc_id in enumerate(doc_ids[:10]) if doc_id in gold_ids)
        scores.append(dcg / sum(discounts[: len(gold_ids)]))
    return mean(scores)


def _write_questions(path: Path, questions: Sequence[GoldQuestion]) -> None:
    entries = [
        {"id": question.id, "body": question.body, "documents": question.documents}
        for question in questions
    ]
    path.write_text(json.dumps({"questions": entries}))


def train_workspace(data: Path, workspace: WorkspaceDirectory) -> list[GoldQuestion]:
    """Return the training queries that were held out from the cross-encoder."""
    workspace.data.mkdir(parents=True, exist_ok=True)
    workspace.config_path.write_text(CONFIG)
    training = sorted(read_split(data, "train"), key=lambda question: compute_digest(question.id))
    held_out_count, held_out_path = len(training) // 5, workspace.root / "held-out.json"
    _write_questions(workspace.data / "training2b.json", training[held_out_count:])
    _write_questions(held_out_path, training[:held_out_count])
    run_bioasq(workspace.root, "index", data.resolve() / "scifact/corpus.jsonl.gz", "--dense")
    run_bioasq(workspace.root, "tune", "--fusion", "--questions", held_out_path.resolve())
    return training[:held_out_count]


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--development", action="store_true")
    arguments = parser.parse_args()
    workspace = WorkspaceDirectory(arguments.directory)
    held_out = train_workspace(arguments.data, workspace)
    questions = held_out if arguments.development else read_split(arguments.data, "test")
    inputs, context = [question.to_question() for question in questions], Context(workspace)
    for system in load_systems(workspace, ["bm25", "hybrid", "best", "best-tuned"]):
        run = [ranking.ids for ranking in rank_documents(system, inputs, context)]
        print(f"{system.name:<12} nDCG@10 {compute_ndcg(questions, run):.4f}")


if __name__ == "__main__":
    main()

"""Reranking full abstracts, compared with sentence-transformers' `CrossEncoder.predict`.

    python -m benchmarks.reranking_speed DATA DIRECTORY [--questions N] [--batch]

All three rerankers score BM25's top 100 for the first questions of 11B1 that have gold in
DATA/abstracts, with the same untrained model. bioasq's times include reading the documents and
caching the scores; the peer's do not. No time includes model loading.

--batch times 12B3 end to end from an empty cache, and again with a deadline that is too short. It
runs `pretrained`, whose models are those of `best` before fine-tuning.
"""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from benchmarks.first_stage import compute_map
from benchmarks.workspaces import create_parser, create_workspace, run_bioasq
from bioasq import Context, Question, Ranking
from rerankers.cross_encoder import CrossEncoder
from rerankers.mining import PAPER_FIRST_STAGE

type RerankFunction = Callable[[Question, Ranking], Ranking]


def build_uncached_reranker(stage: CrossEncoder, context: Context) -> RerankFunction:
    def rerank(question: Question, candidates: Ranking) -> Ranking:
        context.workspace.cache.get_path("pairs").unlink(missing_ok=True)
        return stage.rerank([question], [candidates], context)[0]

    return rerank


def build_peer_reranker(
    stage: CrossEncoder, context: Context, rankings: Sequence[Ranking]
) -> RerankFunction:
    import sentence_transformers

    model_directory = stage.locate_model("cross_encoder", context).get_directory()
    model = sentence_transformers.CrossEncoder(str(model_directory))
    documents = context.corpus.documents(doc_id for ranking in rankings for doc_id in ranking.ids)

    def rerank(question: Question, candidates: Ranking) -> Ranking:
        pairs = [(question.body, documents[doc_id].prose) for doc_id in candidates.ids]
        return Ranking.from_scores(dict(zip(candidates.ids, model.predict(pairs), strict=True)))

    return rerank


def time_batch(root: Path) -> None:
    run_arguments = ["run", "--edition=12", "--batch=3", "--phase=A", "--system=pretrained"]
    for deadline_options in ([], ["--deadline=45s"]):
        run_bioasq(root, "cache", "--prune")
        measurement = run_bioasq(root, *run_arguments, *deadline_options)
        print(f"{' '.join(['12B3', *deadline_options]):<20}{measurement}", flush=True)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--questions", type=int, default=50)
    parser.add_argument("--batch", action="store_true")
    arguments = parser.parse_args()
    workspace = create_workspace(arguments.data, arguments.directory)
    run_bioasq(workspace.root, "index", arguments.data.resolve() / "abstracts")
    if arguments.batch:
        time_batch(workspace.root)
        return
    context = Context(workspace, edition=11)
    (golden_file,) = workspace.catalog.select(kind="golden", edition=11, batch=1)
    gold_questions = [
        replace(question, documents=tuple(indexed_documents))
        for question in golden_file.read_questions()
        if (indexed_documents := context.corpus.documents(question.documents))
    ][: arguments.questions]
    questions = [question.to_question() for question in gold_questions]
    rankings = PAPER_FIRST_STAGE.retrieve(questions, context)
    stage = CrossEncoder(fine_tune=False)
    rerankers = {
        "peer": build_peer_reranker(stage, context, rankings),
        "every pair": build_uncached_reranker(replace(stage, finalists=0), context),
        "cascade": build_uncached_reranker(stage, context),
    }
    # Warm-up, which loads the models.
    for rerank in rerankers.values():
        rerank(questions[0], rankings[0].top(1))
    durations = dict.fromkeys(rerankers, 0.0)
    runs: dict[str, list[tuple[str, ...]]] = {name: [] for name in rerankers}
    for question, candidates in zip(questions, rankings, strict=True):
        for name, rerank in rerankers.items():
            start_time = time.perf_counter()
            runs[name].append(rerank(question, candidates).ids)
            durations[name] += time.perf_counter() - start_time
    for name, seconds in durations.items():
        print(
            f"{name:<11} {seconds / len(questions):.2f} s per question, "
            f"speedup {durations['peer'] / seconds:.1f}x, "
            f"MAP {compute_map(gold_questions, runs[name]):.4f}"
        )


if __name__ == "__main__":
    main()

"""`best`'s snippets compared with BM25's top ten sentences of the same full abstracts.

    python -m benchmarks.snippets DATA DIRECTORY [--development]

The texts come from third parties, so a gold document counts only if all its gold snippets match
their offsets. The other gold documents are removed from both the ranking and the gold. The ranking
is that of untrained `best`, since DATA/abstracts has few hard negatives. The questions are those of
11B1 and 11B2; with --development, those of 6B1 and 6B2, after training on editions 1 to 5.
"""

from collections.abc import Sequence
from statistics import mean

from msgspec.structs import replace

from benchmarks.workspaces import create_parser, create_workspace, run_bioasq
from bioasq import Context, GoldQuestion, Ranking, SnippetSelector
from bioasq.core.measures.snippets import score_snippets
from bioasq.core.records import MAX_DOCUMENTS
from bioasq.pipeline.phase_a import rank_documents
from bioasq.pipeline.systems import load_systems
from bioasq.search.fusion import select_disjoint_snippets
from rerankers.lexical import Bm25Sentences
from rerankers.windows import Windows


def remove_misaligned_gold(question: GoldQuestion, context: Context) -> GoldQuestion:
    """Remove the snippets of documents that are not indexed, or that mismatch any offset."""
    documents = context.corpus.documents(question.documents)
    misaligned_ids = {
        snippet.document
        for snippet in question.snippets
        if not (document := documents.get(snippet.document))
        or document.section(snippet.section)[snippet.begin : snippet.end] != snippet.text
    }
    snippets = (snippet for snippet in question.snippets if snippet.document not in misaligned_ids)
    return replace(question, snippets=tuple(snippets))


def rank_top_documents(questions: Sequence[GoldQuestion], context: Context) -> list[Ranking]:
    (system,) = load_systems(context.workspace, ["pretrained"])
    rankings = rank_documents(system, [question.to_question() for question in questions], context)
    top_rankings = []
    for question, ranking in zip(questions, rankings, strict=True):
        excluded_ids = set(question.documents) - {snippet.document for snippet in question.snippets}
        pairs = zip(ranking.ids, ranking.scores, strict=True)
        scores = {doc_id: score for doc_id, score in pairs if doc_id not in excluded_ids}
        top_rankings.append(Ranking.from_scores(scores).top(MAX_DOCUMENTS))
    return top_rankings


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--development", action="store_true")
    arguments = parser.parse_args()
    edition, last_training_edition = (6, 5) if arguments.development else (11, 9)
    workspace = create_workspace(arguments.data, arguments.directory, "", last_training_edition)
    run_bioasq(workspace.root, "index", arguments.data.resolve() / "abstracts")
    context = Context(workspace, edition=edition)
    all_questions = [
        remove_misaligned_gold(question, context)
        for file in workspace.catalog.select(kind="golden", edition=edition)
        if file.batch in (1, 2)
        for question in file.read_questions()
    ]
    questions = [question for question in all_questions if question.snippets]
    rankings = rank_top_documents(questions, context)
    Windows().train(context)
    print(f"{len(questions)} of {len(all_questions)} questions have usable gold.")
    stages: dict[str, SnippetSelector] = {
        "BM25": Bm25Sentences(),
        "untrained": Windows(fine_tune=False),
        "best": Windows(),
    }
    for name, stage in stages.items():
        results = stage.select(
            [question.to_question() for question in questions], rankings, context
        )
        scores = [
            score_snippets(select_disjoint_snippets(snippets), question.snippets)
            for snippets, question in zip(results, questions, strict=True)
        ]
        precision, recall, f1, _ = map(mean, zip(*scores, strict=True))
        print(f"{name:<10} F1 {f1:.4f}  precision {precision:.4f}  recall {recall:.4f}")


if __name__ == "__main__":
    main()

"""Synergy's systems on the pool, with judged items removed from the run and the gold.

    python -m benchmarks.synergy_quality DATA DIRECTORY [--development]

Settings are chosen with --development, which reads only round 1's feedback.
"""

from statistics import mean

from msgspec.structs import replace

from benchmarks.workspaces import create_parser, create_pool_workspace, score_systems
from bioasq import Context
from bioasq.core.measures.documents import compute_average_precision
from bioasq.core.records import MAX_DOCUMENTS, Feedback
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.pipeline.phase_a import rank_documents
from bioasq.pipeline.systems import load_systems
from bioasq.pipeline.training import train_systems
from synergy.feedback import find_feedback_files
from synergy.replay import hold_out_feedback

VARIANTS = {
    "no-feedback": 'extends = "bm25", retrieve.bm25 = { k1 = 0.6, b = 0.6 }',
    "parade": 'extends = "no-feedback", rerank.parade.seeds = [1]',
    "characters": 'extends = "2", retrieve.snippets.passage_unit = "characters"',
    "documents": 'extends = "2", retrieve.snippets.passage_size = 0',
}
CONFIG = "".join(f"synergy.{name} = {{ {table} }}\n" for name, table in VARIANTS.items())
SYSTEMS = ["0", "1", "2", "3", "4", "best", *VARIANTS]


def report_development_scores(workspace: WorkspaceDirectory) -> None:
    judged_questions = find_feedback_files(workspace.catalog, 1)[-1].read_questions()
    datasets = {
        "half hidden": [
            question
            for seed in range(3)
            for question in hold_out_feedback(judged_questions, 0.5, seed)
        ],
        "all hidden": [
            replace(question, documents=question.feedback.relevant_documents, feedback=Feedback())
            for question in judged_questions
            if question.feedback.relevant_documents
        ],
    }
    context = Context(workspace, under_test=judged_questions)
    for system in load_systems(workspace, SYSTEMS, "synergy"):
        train_systems([system], context)
        print(f"{system.name:<12}", end="")
        for name, questions in datasets.items():
            inputs = [question.to_question() for question in questions]
            rankings = rank_documents(system, inputs, context)
            score = mean(
                compute_average_precision(ranking.ids[:MAX_DOCUMENTS], question.documents)
                for question, ranking in zip(questions, rankings, strict=True)
            )
            print(f"  {name} MAP {score:.4f}", end="")
        print()


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--development", action="store_true")
    arguments = parser.parse_args()
    workspace = create_pool_workspace(arguments.data, arguments.directory, CONFIG)
    if arguments.development:
        report_development_scores(workspace)
        return
    round_scores = [
        score_systems(workspace.root, SYSTEMS, "--phase=A", f"--round={number}")
        for number in (1, 2)
    ]
    for system in SYSTEMS:
        round_maps = [scores[system]["documents_map"] for scores in round_scores]
        snippet_f1 = mean(scores[system]["snippets_f1"] for scores in round_scores)
        print(
            f"{system:<12}MAP {round_maps[0]:.4f} {round_maps[1]:.4f}, mean {mean(round_maps):.4f}"
            f"  snippet F1 {snippet_f1:.4f}"
        )


if __name__ == "__main__":
    main()

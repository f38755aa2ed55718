"""Phase A's systems on the pool, and the gain from one more edition of training data.

    python -m benchmarks.phase_a_quality DATA DIRECTORY [--editions] [--systems NAME...]
        [--splits NAME...]

Scores are means over batches, from `bioasq run` and `bioasq score`.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import mean, stdev

from benchmarks.workspaces import (
    ScoresBySystem,
    create_parser,
    create_pool_workspace,
    run_bioasq,
    score_systems,
)

SPLITS = {"10B1-5": (10, 5), "12B": (12, 4)}
SYSTEMS = ["bm25", "rm3", "0", "1", "2", "3", "4", "upwm", "parade", "parades"]
ABLATION_CONFIG = """
systems.upwm = { extends = "0", rerank.upwm.seeds = [1] }
systems.parade = { extends = "rm3", rerank.parade.seeds = [1] }
systems.parades = { extends = "rm3", rerank.parade.seeds = [1, 2, 3] }
systems.sparse = { extends = "best", retrieve.dense = false }
systems.sparse-pretrained = { extends = "pretrained", retrieve.dense = false }
"""
SEED_SYSTEMS = [f"seed{seed}" for seed in range(1, 7)]
# With the default max_pairs, a newer edition would only displace an older one.
UNCAPPED_CONFIG = (
    'systems.fused = { extends = "4", rerank.upwm.max_pairs = 1_000_000 }\n'
    + "".join(
        f'systems.{name} = {{ extends = "fused", rerank.upwm.seeds = [{seed}] }}\n'
        for seed, name in enumerate(SEED_SYSTEMS, 1)
    )
)


def score_batches(root: Path, systems: Sequence[str], split: str) -> list[ScoresBySystem]:
    edition, batch_count = SPLITS[split]
    return [
        score_systems(root, systems, "--phase=A", f"--edition={edition}", f"--batch={batch}")
        for batch in range(1, batch_count + 1)
    ]


def compare_systems(data: Path, root: Path, systems: Sequence[str], splits: Sequence[str]) -> None:
    create_pool_workspace(data, root, ABLATION_CONFIG)
    if {"best", "pretrained"}.intersection(systems):
        run_bioasq(root, "index", "--dense")
    for split in splits:
        batch_scores = score_batches(root, systems, split)
        for system in systems:
            document_map, snippet_f1 = (
                mean(scores[system][measure] for scores in batch_scores)
                for measure in ("documents_map", "snippets_f1")
            )
            print(f"{split:<7} {system:<18} MAP {document_map:.4f}  snippet F1 {snippet_f1:.4f}")


def compare_editions(data: Path, root: Path) -> None:
    for last_edition in (8, 9):
        create_pool_workspace(data, root, UNCAPPED_CONFIG, last_edition)
        for split in SPLITS:
            batch_scores = score_batches(root, ["fused", *SEED_SYSTEMS], split)
            seed_maps = [
                mean(scores[system]["documents_map"] for scores in batch_scores)
                for system in SEED_SYSTEMS
            ]
            fused_maps = [scores["fused"]["documents_map"] for scores in batch_scores]
            print(
                f"{split:<7} editions 1-{last_edition}: best {max(seed_maps):.4f}, "
                f"mean {mean(seed_maps):.4f} ({stdev(seed_maps):.4f}), "
                f"fused {mean(fused_maps):.4f}; fused by batch",
                *(f"{value:.4f}" for value in fused_maps),
            )


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--editions", action="store_true", help="the paper's Tables 11 and 12")
    parser.add_argument("--systems", nargs="+", default=SYSTEMS)
    parser.add_argument("--splits", nargs="+", choices=SPLITS, default=list(SPLITS))
    arguments = parser.parse_args()
    if arguments.editions:
        compare_editions(arguments.data, arguments.directory)
    else:
        compare_systems(arguments.data, arguments.directory, arguments.systems, arguments.splits)


if __name__ == "__main__":
    main()

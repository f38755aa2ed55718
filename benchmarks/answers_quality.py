"""Exact and ideal answers on the released Phase B test sets.

    python -m benchmarks.answers_quality DATA DIRECTORY SPLIT SYSTEM...

Scores are means over batches, from `bioasq run` and `bioasq score`. SYSTEM is a built-in system or
one of CONFIG, which includes the ablations.
"""

from statistics import mean

from benchmarks.workspaces import create_parser, create_workspace, score_systems

SPLITS = {
    "10b": (10, range(1, 7)),
    "10b3": (10, [3]),
    "10b3-5": (10, range(3, 6)),
    "11b": (11, range(1, 5)),
}
MEASURES = ["yesno_macro_f1", "factoid_mrr", "list_f1", "rouge2_f1"]
_YESNO_ONLY = "factoid.reader = false, list.reader = false, ideal.ramses = false"
CONFIG = f"""
[systems]
{"\n".join(f'yesno{name} = {{ extends = "{name}", {_YESNO_ONLY} }}' for name in range(5))}
unparaphrased1 = {{ extends = "yesno1", yesno.classifier.paraphrase = false }}
unparaphrased2 = {{ extends = "yesno2", yesno.classifier.paraphrase = false }}
frozen = {{ extends = "2", ideal.ramses.design.train_retriever = false }}
joined = {{ extends = "2", ideal.ramses = {{ design.joined = true, max_tokens = 384 }} }}
"""


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("split", choices=SPLITS)
    parser.add_argument("systems", nargs="+")
    arguments = parser.parse_args()
    root = create_workspace(arguments.data, arguments.directory, CONFIG).root
    split, systems = arguments.split, arguments.systems
    edition, batches = SPLITS[split]
    batch_scores = [
        score_systems(root, systems, "--phase=B", f"--edition={edition}", f"--batch={batch}")
        for batch in batches
    ]
    for system in systems:
        for measure in MEASURES:
            values = [scores[system][measure] for scores in batch_scores]
            by_batch = " ".join(f"{value:.3f}" for value in values)
            print(f"{split:<7}{system:<15}{measure:<15} {mean(values):.4f}  ({by_batch})")


if __name__ == "__main__":
    main()

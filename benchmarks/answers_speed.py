"""End-to-end times of Phase B: training `best`'s answerers, and answering 11b's largest batch.

    python -m benchmarks.answers_speed DATA DIRECTORY [--peer]

Training is timed if DIRECTORY has no trained models yet. The peer runs the same models, untrained,
on the same inputs through transformers in fp32, one question at a time, like a typical script.
"""

import shutil
import time
from collections.abc import Sequence

from benchmarks.workspaces import create_parser, create_workspace, run_bioasq
from bioasq import GoldQuestion
from bioasq.core.text.evidence import extract_passages
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.models.hub import locate_model
from bioasq.pipeline.batches import load_official_batches

CONFIG = 'systems.exact = { extends = "best", ideal.extractive = false }'
_PEER_STRIDE = 3


def estimate_peer_seconds(
    workspace: WorkspaceDirectory, questions: Sequence[GoldQuestion]
) -> float:
    """The loading time, plus the time extrapolated from one in `_PEER_STRIDE` questions."""
    start_time = time.perf_counter()
    import torch
    from transformers import AutoModelForQuestionAnswering, AutoModelForSeq2SeqLM, AutoTokenizer

    directories = [locate_model(workspace, role).get_directory() for role in ("reader", "judge")]
    reader_tokenizer, judge_tokenizer = map(AutoTokenizer.from_pretrained, directories)
    reader = AutoModelForQuestionAnswering.from_pretrained(directories[0], dtype=torch.float32)
    judge = AutoModelForSeq2SeqLM.from_pretrained(directories[1], dtype=torch.float32)
    load_end_time = time.perf_counter()
    with torch.inference_mode():
        for question in questions[::_PEER_STRIDE]:
            texts = list(extract_passages(question, 20))
            if question.type in ("factoid", "list"):
                bodies = [question.body] * len(texts)
                reader(**reader_tokenizer(bodies, texts, padding=True, return_tensors="pt"))
            if max_words := {"yesno": 240, "factoid": 130}.get(question.type):
                prompt = " ".join([*" ".join(texts).split()[:max_words], question.body])
                judge.generate(
                    **judge_tokenizer(prompt, return_tensors="pt"),
                    max_new_tokens=1 if question.type == "yesno" else 16,
                )
    return load_end_time - start_time + _PEER_STRIDE * (time.perf_counter() - load_end_time)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--peer", action="store_true")
    arguments = parser.parse_args()
    workspace = create_workspace(arguments.data, arguments.directory, CONFIG)
    root, phase_options = workspace.root, ["--edition=11", "--phase=B"]
    print(f"{'train best':<28}{run_bioasq(root, 'train', *phase_options)}")
    batch = max(
        (load_official_batches(workspace, 11, number, "B")[0] for number in range(1, 5)),
        key=lambda batch: sum(len(question.snippets) for question in batch.questions),
    )
    print(f"{batch.name}: {len(batch.questions)} questions")
    # The runs start from a cache that contains only the pinned model revisions.
    cache_directory = workspace.cache.directory
    backup_directory = cache_directory.rename(root / "cache-backup")
    try:
        cache_directory.mkdir()
        for path in backup_directory.glob("revisions.*"):
            path.copy_into(cache_directory)
        run_arguments = ["run", *phase_options, f"--batch={batch.file.batch}", "--train"]
        for label, system in {
            "best's exact answers": "exact",
            "then its ideal answers": "best",
            "the same, cached": "best",
            "then system 2, with RAMSES": "2",
        }.items():
            print(f"{label:<28}{run_bioasq(root, *run_arguments, '--system', system)}", flush=True)
    finally:
        shutil.rmtree(cache_directory)
        backup_directory.rename(cache_directory)
    if arguments.peer:
        print(f"{'peer':<28}{estimate_peer_seconds(workspace, batch.questions):7.1f} s wall")


if __name__ == "__main__":
    main()

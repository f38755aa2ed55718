"""The time and memory of Phase A's commands, and the encoder's speed compared with transformers.

    python -m benchmarks.phase_a_speed DATA DIRECTORY

DIRECTORY must not exist yet. Training is on the pool, and the batch searches the full abstracts.
Memory is measured in Linux's units.
"""

import time
from itertools import batched

from benchmarks.workspaces import create_parser, create_pool_workspace, run_bioasq
from bioasq import Context
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.pipeline.batches import load_official_batches
from bioasq.search.bm25 import Bm25
from rerankers.upwm import Upwm

_PEER_QUESTION_COUNT = 3
_PEER_BATCH_SIZE = 32


def measure_encoder_rates(workspace: WorkspaceDirectory) -> dict[str, float]:
    """Sentence pairs per second. The peer uses padded batches in fp32."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    context = Context(workspace, "abstracts")
    inputs = Upwm().get_inputs(context)
    inputs.load_encoder(context)
    tokenizer = AutoTokenizer.from_pretrained(inputs.model.get_directory())
    model = AutoModel.from_pretrained(inputs.model.get_directory()).eval()
    options = {"padding": True, "truncation": True, "max_length": inputs.max_tokens}
    # From another batch, so that no pair is cached.
    batch = load_official_batches(workspace, 12, 4, "A")[0]
    questions = [question.to_question() for question in batch.questions[:_PEER_QUESTION_COUNT]]
    pair_count, seconds, peer_seconds = 0, 0.0, 0.0
    for question, ranking in zip(questions, Bm25().retrieve(questions, context), strict=True):
        documents = list(context.corpus.documents(ranking.ids).values())
        texts = [text for document in documents for text in inputs.split_texts(document)]
        pair_count += len(texts)
        start_time = time.perf_counter()
        inputs.encode(question.body, documents, context, store=False)
        seconds += time.perf_counter() - start_time
        start_time = time.perf_counter()
        for chunk in map(list, batched(texts, _PEER_BATCH_SIZE, strict=False)):
            tokens = tokenizer([question.body] * len(chunk), chunk, return_tensors="pt", **options)
            with torch.inference_mode():
                model(**tokens)
        peer_seconds += time.perf_counter() - start_time
    return {"bioasq": pair_count / seconds, "transformers": pair_count / peer_seconds}


def main() -> None:
    arguments = create_parser(__doc__).parse_args()
    root = arguments.directory
    root.mkdir()
    workspace = create_pool_workspace(arguments.data, root)
    run_bioasq(root, "index", arguments.data.resolve() / "abstracts", "--corpus=abstracts")
    run_arguments = ["run", "--edition=12", "--batch=3", "--phase=A", "--corpus=abstracts"]
    measurements = {
        "--help": run_bioasq(root, "--help"),
        "train system 2": run_bioasq(root, "train", "--edition=12", "--phase=A", "--system=2"),
        "run system 2": run_bioasq(root, *run_arguments, "--system=2"),
        "the same, cached": run_bioasq(root, *run_arguments, "--system=2"),
        "then all five": run_bioasq(root, *run_arguments, "--system=all"),
        "run bm25": run_bioasq(root, *run_arguments, "--system=bm25"),
    }
    for label, measurement in measurements.items():
        print(f"{label:<16}{measurement}")
    ratio = measurements["then all five"].wall_seconds / measurements["run system 2"].wall_seconds
    print(f"All five systems take {1 + ratio:.2f} times as long as system 2 alone.")
    for label, rate in measure_encoder_rates(workspace).items():
        print(f"{label:<16}{rate:7.0f} sentence pairs/s")


if __name__ == "__main__":
    main()

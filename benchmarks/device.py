"""Reranking and embedding on this machine's device, beside sentence-transformers.

    python -m benchmarks.device DATA [--sizes minilm base large] [--tokenizer NAME]

Each question of 12B3 is paired with 100 whole abstracts. The models have real architectures and
random weights, which do not change the speed. The peer runs in batches of 128, in fp16 on a GPU.
"""

import argparse
import json
import lzma
import tempfile
import time
from collections.abc import Callable
from itertools import batched, islice
from pathlib import Path

import numpy as np
import sentence_transformers
import torch
import transformers

from bioasq import read_questions
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.models.inference.embedder import Embedder
from bioasq.models.inference.scorer import PairScorer, ScoringNetwork
from bioasq.models.runtime import ModelRuntime

# Hidden size, layer count and head count.
SIZES = {"minilm": (384, 6, 12), "base": (768, 12, 12), "large": (1024, 24, 16)}
DEPTH = 100
PEER_BATCH_SIZE = 128


def report_rate(label: str, item_count: int, run: Callable[[], object]) -> None:
    durations = []
    for _ in range(3):
        start_time = time.perf_counter()
        run()
        durations.append(time.perf_counter() - start_time)
    rate = item_count / min(durations[1:])
    print(f"{label:<28} first pass {durations[0]:5.1f} s, then {rate:7,.0f} a second", flush=True)


def compare_models(size: str, candidates: dict[str, tuple[str, ...]], tokenizer_name: str) -> None:
    hidden_size, layer_count, head_count = SIZES[size]
    config = transformers.BertConfig()
    config.update(
        {
            "hidden_size": hidden_size,
            "intermediate_size": 4 * hidden_size,
            "num_hidden_layers": layer_count,
            "num_attention_heads": head_count,
            "num_labels": 1,
        }
    )
    pairs = [(question, text) for question, texts in candidates.items() for text in texts]
    texts = [text for _, text in pairs]
    with tempfile.TemporaryDirectory() as root:
        directory = f"{root}/model"
        transformers.BertForSequenceClassification(config).save_pretrained(directory)
        transformers.AutoTokenizer.from_pretrained(tokenizer_name).save_pretrained(directory)
        Path(root, "bioasq.toml").touch()
        runtime = ModelRuntime(WorkspaceDirectory(Path(root)))
        model = runtime.locate_model("cross_encoder", "model")
        options = {"dtype": torch.float32 if runtime.device == "cpu" else torch.float16}
        scorer = PairScorer(model, None, lambda: ScoringNetwork(model), runtime)
        embedder = Embedder(model, "mean", runtime)
        peer_scorer = sentence_transformers.CrossEncoder(
            directory, max_length=512, model_kwargs=options, activation_fn=torch.nn.Identity()
        )
        peer_embedder = sentence_transformers.SentenceTransformer(directory, model_kwargs=options)
        peer_embedder.max_seq_length = 256

    def score_pairs() -> np.ndarray:
        return np.concatenate([scorer.score(*item, 512) for item in candidates.items()])

    def score_with_peer() -> np.ndarray:
        return np.asarray(peer_scorer.predict(pairs, batch_size=PEER_BATCH_SIZE))

    print(f"{size}: {runtime.device}, {runtime.encoder_precision}")
    runs: dict[str, Callable[[], object]] = {
        "reranking": score_pairs,
        "reranking, peer": score_with_peer,
        "embedding": lambda: embedder.embed(texts, 256),
        "embedding, peer": lambda: peer_embedder.encode(texts, batch_size=PEER_BATCH_SIZE),
    }
    for label, run in runs.items():
        report_rate(f"{size} {label}", len(pairs), run)
    expected = score_with_peer()
    error = np.abs(score_pairs() - expected).max()
    print(f"{size}: largest logit difference {error:.4f}, logit deviation {expected.std():.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of real files")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--tokenizer", default="cross-encoder/ms-marco-MiniLM-L6-v2")
    arguments = parser.parse_args()
    questions = read_questions(arguments.data / "golden/12B3_golden.json")
    with lzma.open(arguments.data / "abstracts/abstracts-0.jsonl.xz") as lines:
        records = map(json.loads, islice(lines, DEPTH * len(questions)))
        texts = [f"{record['title']} {record['abstract']}" for record in records]
    chunks = batched(texts, DEPTH, strict=True)
    candidates = {question.body: chunk for question, chunk in zip(questions, chunks, strict=True)}
    for size in arguments.sizes:
        compare_models(size, candidates, arguments.tokenizer)


if __name__ == "__main__":
    main()

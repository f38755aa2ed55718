"""RAMSES's decoding compared with transformers' RagTokenForGeneration, and its training memory.

    python -m benchmarks.ramses_speed DATA DIRECTORY [--questions N] [--memory]

Both use system 2's trained generator, with the same documents, weights and beam search. The peer
runs in its default fp32, and also in bf16. RAMSES's time includes retrieval; the peer's does not.
"""

import copy
import resource
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import mean
from typing import Any

import torch
from transformers import RagTokenForGeneration

from benchmarks.workspaces import create_parser, create_workspace, read_phase_b_pairs
from bioasq import Context
from bioasq.core.measures.rouge import RougeReferences
from bioasq.core.text.evidence import extract_passages
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.pipeline.systems import load_systems
from summarizer.clusters import DocumentCluster
from summarizer.network import RamsesNetwork
from summarizer.ramses import Ramses


def _load_stage(context: Context) -> Ramses:
    (step,) = load_systems(context.workspace, ["2"])[0].get_steps("ideal")
    stage: Ramses = step.stage
    return stage


def _build_peer(network: RamsesNetwork, dtype: torch.dtype) -> Any:
    assert network.retriever
    generator = copy.deepcopy(network.generator).to(dtype)
    encoder = copy.deepcopy(network.retriever.context_encoder.transformer)
    peer = RagTokenForGeneration(question_encoder=encoder, generator=generator).eval()
    peer.generation_config = generator.generation_config
    return peer


def compare_decoding(context: Context, question_count: int) -> None:
    stage = _load_stage(context)
    stage.train(context)
    network, options = stage.get_network(context), stage.generation_options
    peers = {
        f"RAG, {dtype}": _build_peer(network, dtype) for dtype in (torch.float32, torch.bfloat16)
    }
    results: dict[str, list[tuple[float, float, str]]] = defaultdict(list)
    for question, gold in read_phase_b_pairs(context.workspace, 11, 1)[:question_count]:
        documents = tuple(extract_passages(question, stage.max_documents))
        cluster = DocumentCluster(question.id, question.body, documents)
        references = RougeReferences(gold.answer.ideal)
        with torch.no_grad():
            ((inputs, _, log_weights),) = network.retrieve_inputs([cluster], stage.k)
        input_ids, mask = network.pad_inputs(inputs)
        peer_inputs = {
            "context_input_ids": input_ids,
            "context_attention_mask": mask,
            "doc_scores": log_weights[None],
            "n_docs": len(input_ids),
        }
        for name, peer in ({"RAMSES": None} | peers).items():
            start_time = time.perf_counter()
            if peer is None:
                text = network.summarize(cluster, stage.k, **options).text
            else:
                tokens = peer.generate(**peer_inputs, **options)
                text = network.tokenizer.decode(tokens[0], skip_special_tokens=True).strip()
            seconds = time.perf_counter() - start_time
            results[name].append((seconds, references.score_rouge2(text).f1, text))
    for name, rows in results.items():
        durations, scores, texts = zip(*rows, strict=True)
        match_count = sum(
            text == expected for text, (*_, expected) in zip(texts, results["RAMSES"], strict=True)
        )
        print(
            f"{name:<20} {mean(durations):.2f} s per question, ROUGE-2 {mean(scores):.4f}, "
            f"{match_count} identical"
        )


def _measure_peak_gigabytes(root: Path, k: int) -> float:
    """Run a forward and a backward pass on a cluster of 30 long documents."""
    context = Context(WorkspaceDirectory(root), edition=11)
    network = _load_stage(context).load_base_model(context)
    documents = tuple(f"Trial {number} found an effect. " * 60 for number in range(30))
    cluster = DocumentCluster("", "Does it work?", documents, "It works. " * 25)
    with context.runtime.autocast():
        loss = network.compute_loss([cluster], k, 128)
    loss.backward()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--questions", type=int, default=30)
    parser.add_argument("--memory", action="store_true")
    arguments = parser.parse_args()
    workspace = create_workspace(arguments.data, arguments.directory)
    if not arguments.memory:
        compare_decoding(Context(workspace, edition=11), arguments.questions)
        return
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as executor:
        for k in (6, 12, 18, 24):
            gigabytes = executor.submit(_measure_peak_gigabytes, workspace.root, k).result()
            print(f"k = {k:<3} {gigabytes:.2f} GB")


if __name__ == "__main__":
    main()

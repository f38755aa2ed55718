"""Running an encoder: int8 on onnxruntime or floating point on torch, locally or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
from transformers import BatchEncoding

from bioasq.core.cluster import RayCluster, get_cluster
from bioasq.models.batching import TokenSequence, batch_by_length, iter_padded_batches
from bioasq.models.hardware import TOKEN_BUDGETS, probe_hardware
from bioasq.models.inference.quantization import OnnxSession, load_or_quantize
from bioasq.models.loading import cast_parameters
from bioasq.models.runtime import ModelRuntime
from bioasq.models.tokens import Tokenizer, split_encoding

# A sequence's index, the hidden states of its first tokens, and its pooled output.
type SequenceOutput = tuple[int, np.ndarray, np.ndarray]
# `run` yields outputs in any order, each with up to `max_states` hidden states.
type InferenceBackend = TorchBackend | Int8Backend | ClusterBackend

# Small, so that one question's candidates make enough tasks for many cores.
_INT8_TASK_TOKENS = 512
_MODELS_PER_WORKER = 2


def compute_pooled_outputs(backend: InferenceBackend, batch: BatchEncoding) -> np.ndarray:
    rows = {index: pooled for index, _, pooled in backend.run(split_encoding(batch), 0)}
    return np.stack([rows[index] for index in range(len(rows))])


def create_backend(
    build: Callable[[], Any], key: object, tokenizer: Tokenizer, runtime: ModelRuntime
) -> InferenceBackend:
    """`build` returns a module like `EncoderNetwork`. `key` changes whenever its outputs would."""
    cluster, is_int8 = get_cluster(), runtime.encoder_precision == "int8"
    create: Callable[[], InferenceBackend]
    if is_int8:
        directory = runtime.workspace.quantized_models
        create = partial(Int8Backend, load_or_quantize(build, key, tokenizer, directory))
    else:
        network = build()
        cast_parameters(network.transformer, runtime.dtype)
        pad_token_id = tokenizer.pad_token_id if network.supports_padding else None
        create = partial(TorchBackend, network, pad_token_id, None if cluster else runtime.device)
    return ClusterBackend(cluster, create, runtime) if cluster else create()


class TorchBackend:
    """Runs padded batches of similar length. On a cluster's node, `device` is None."""

    def __init__(self, network: Any, pad_token_id: int | None, device: str | None) -> None:
        self.device = device or probe_hardware().device
        self.token_budget = TOKEN_BUDGETS[self.device]
        self.network, self._pad_token_id = network.to(self.device), pad_token_id

    @torch.inference_mode()
    def run(self, sequences: Sequence[TokenSequence], max_states: int) -> Iterator[SequenceOutput]:
        for batch, inputs in iter_padded_batches(sequences, self._pad_token_id, self):
            states, pooled = self.network(**inputs)
            states = states[:, :max_states].float().cpu().numpy()
            pooled = pooled.float().cpu().numpy()
            for row, index in enumerate(batch):
                yield index, states[row, : len(sequences[index]["input_ids"])], pooled[row]


class Int8Backend:
    """Runs one sequence at a time on each core.

    That is as fast as batching, since nothing is padded. In a batch, the other sequences would
    also set the scale that activations are quantized to, and so change the result.
    """

    def __init__(self, onnx_model: bytes) -> None:
        self._session = OnnxSession(onnx_model)

    def run(self, sequences: Sequence[TokenSequence], max_states: int) -> Iterator[SequenceOutput]:
        with ThreadPoolExecutor(torch.get_num_threads()) as executor:
            for index, (states, pooled) in enumerate(executor.map(self._session.run, sequences)):
                yield index, states[:max_states], pooled


class ClusterBackend:
    """Sends batches to the nodes, each of which runs the backend that `create` returns."""

    def __init__(
        self, cluster: RayCluster, create: Callable[[], InferenceBackend], runtime: ModelRuntime
    ) -> None:
        import ray

        is_int8 = runtime.encoder_precision == "int8"
        self._cluster, self._create_ref = cluster, ray.put(create)
        self._token_budget = _INT8_TASK_TOKENS if is_int8 else runtime.token_budget
        self._use_gpus = bool(cluster.gpu_count) and not is_int8

    def run(self, sequences: Sequence[TokenSequence], max_states: int) -> Iterator[SequenceOutput]:
        lengths = [len(sequence["input_ids"]) for sequence in sequences]
        batches = list(batch_by_length(lengths, self._token_budget))
        tasks = ([sequences[index] for index in batch] for batch in batches)
        run_task = partial(_run_on_worker, self._create_ref, max_states)
        results = self._cluster.map(run_task, tasks, self._use_gpus)
        for batch, outputs in zip(batches, results, strict=True):
            yield from ((batch[row], states, pooled) for row, states, pooled in outputs)


def _run_on_worker(
    create_ref: Any, max_states: int, sequences: Sequence[TokenSequence]
) -> list[SequenceOutput]:
    return list(_load_worker_backend(create_ref).run(sequences, max_states))


@lru_cache(_MODELS_PER_WORKER)
def _load_worker_backend(create_ref: Any) -> InferenceBackend:
    import ray

    return ray.get(create_ref)()

"""Exporting an encoder as an int8 model for onnxruntime, and caching it on disk."""

import logging
import tempfile
import warnings
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch

from bioasq.core.cache import compute_digest
from bioasq.core.errors import InputError, get_first_line
from bioasq.core.files import write_atomically
from bioasq.models.batching import TokenSequence
from bioasq.models.tokens import Tokenizer

# Between the int8 and the fp32 hidden states. Below it, quantization has damaged the model.
_MIN_COSINE = 0.9


def load_or_quantize(
    build: Callable[[], Any], network_key: object, tokenizer: Tokenizer, directory: Path
) -> bytes:
    """A cached file's name holds its checksum, since a corrupt ONNX model may still load."""
    key = compute_digest(network_key, onnxruntime.__version__)
    for path in directory.glob(f"{key}-*.onnx"):
        onnx_model = path.read_bytes()
        if path.stem == f"{key}-{zlib.crc32(onnx_model):x}":
            return onnx_model
        path.unlink(missing_ok=True)
    onnx_model = _quantize_network(build(), tokenizer)
    write_atomically(directory / f"{key}-{zlib.crc32(onnx_model):x}.onnx", onnx_model)
    return onnx_model


class OnnxSession:
    """A call of `run` uses one core, and is thread-safe."""

    def __init__(self, onnx_model: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(onnx_model, options, ["CPUExecutionProvider"])
        self._input_names = [node.name for node in self._session.get_inputs()]

    def run(self, sequence: TokenSequence) -> tuple[np.ndarray, np.ndarray]:
        inputs = {name: np.array([sequence[name]], np.int64) for name in self._input_names}
        hidden_states, pooled = self._session.run(None, inputs)
        return hidden_states[0], pooled[0]


def _quantize_network(network: Any, tokenizer: Tokenizer) -> bytes:
    """Export the network, then compare with fp32 on an input of another length than the trace's."""
    example = tokenizer.example
    try:
        logging.disable(logging.WARNING)
        with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as directory:
            onnx_model = _export_int8(network, example, Path(directory)).read_bytes()
        int8_states, _ = OnnxSession(onnx_model).run(example)
        with torch.inference_mode():
            fp32_states, _ = network(**{name: torch.tensor([ids]) for name, ids in example.items()})
        cosine = torch.cosine_similarity(torch.from_numpy(int8_states), fp32_states[0]).mean()
        if not cosine >= _MIN_COSINE:
            raise ValueError(f"the cosine with fp32 is {cosine:.2f}; expected {_MIN_COSINE}")
    except OSError:
        raise
    except Exception as error:  # The exporter fails in many ways on unusual architectures.
        raise InputError(
            f"The model {tokenizer.model.name} does not run in int8 ({get_first_line(error)}). Set "
            'precision = "bf16" or "fp32" in bioasq.toml.'
        ) from None
    finally:
        logging.disable(logging.NOTSET)
    return onnx_model


def _export_int8(network: Any, example: TokenSequence, directory: Path) -> Path:
    import onnx
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    # The optimizer recognizes attention only in its eager form, with at least one masked token.
    network.transformer.set_attn_implementation("eager")
    names = [name for name in ("input_ids", "attention_mask", "token_type_ids") if name in example]
    inputs = {name: torch.tensor([list(example[name][:-1])] * 2) for name in names}
    inputs["attention_mask"][0, -1] = 0
    fp32_path, fused_path, int8_path = (
        str(directory / f"{stem}.onnx") for stem in ("fp32", "fused", "int8")
    )
    torch.onnx.export(
        network,
        tuple(inputs.values()),
        fp32_path,
        dynamo=False,
        input_names=names,
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in names},
        opset_version=17,
    )
    config = network.transformer.config
    optimize_model(
        fp32_path, "bert", config.num_attention_heads, config.hidden_size, opt_level=0
    ).save_model_to_file(fused_path)
    # Seven-bit weights cannot overflow on processors without VNNI, so all processors agree.
    quantize_dynamic(
        fused_path,
        int8_path,
        per_channel=True,
        reduce_range=True,
        op_types_to_quantize=["MatMul", "Attention"],
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )
    return Path(int8_path)

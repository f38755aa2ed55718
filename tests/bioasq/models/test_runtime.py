import subprocess
import sys
import weakref

import pytest
import torch

from bioasq.models.batching import batch_by_length, iter_padded_batches
from bioasq.models.hardware import Hardware, probe_hardware


@pytest.mark.parametrize(
    ("setting", "hardware", "precision", "encoder_precision"),
    [
        ("auto", Hardware("cpu", False), "fp32", "int8"),
        ("auto", Hardware("cpu", True), "bf16", "int8"),
        ("auto", Hardware("cuda", True), "bf16", "bf16"),
        ("auto", Hardware("cuda", False), "fp32", "fp32"),
        ("auto", Hardware("mps", False), "fp32", "fp32"),
        ("int8", Hardware("cuda", True), "bf16", "int8"),
        ("fp32", Hardware("cuda", True), "fp32", "fp32"),
        ("bf16", Hardware("cpu", False), "bf16", "bf16"),
    ],
)
def test_precision_is_resolved(runtime_factory, setting, hardware, precision, encoder_precision):
    runtime = runtime_factory(setting)
    runtime.hardware = hardware
    assert (runtime.precision, runtime.encoder_precision) == (precision, encoder_precision)
    assert runtime.dtype == {"bf16": torch.bfloat16, "fp32": torch.float32}[precision]


@pytest.mark.parametrize(
    ("has_cuda", "has_mps", "expected"),
    [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")],
)
def test_device_priority(monkeypatch, has_cuda, has_mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_cuda)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: has_mps)
    assert probe_hardware().device == expected


def test_cudnn_attention_is_disabled_by_the_backends_module():
    """A cluster's worker imports that module, but has no runtime."""
    script = (
        "import torch, bioasq.models.inference.backends;"
        "print(torch.backends.cuda.cudnn_sdp_enabled())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_models_are_loaded_once_and_released(runtime_factory):
    runtime = runtime_factory("auto")
    network = runtime.get_or_load("key", torch.nn.Identity)
    assert runtime.get_or_load("key", torch.nn.Identity) is network
    network.reference_cycle = [network]
    network_ref = weakref.ref(network)
    del network
    runtime.release_models()
    assert network_ref() is None


@pytest.mark.parametrize(
    ("device", "expected"), [("cpu", "cpu bf16 int8 2048"), ("cuda", "cuda bf16 bf16 32768")]
)
def test_cached_hardware_probe_does_not_import_torch(
    runtime_factory, monkeypatch, device, expected
):
    monkeypatch.setattr("bioasq.models.hardware.probe_hardware", lambda: Hardware(device, True))
    runtime = runtime_factory("auto")
    assert runtime.device == device
    script = """
import pathlib, sys
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.models.runtime import ModelRuntime
runtime = ModelRuntime(WorkspaceDirectory(pathlib.Path(sys.argv[1])))
print(runtime.device, runtime.precision, runtime.encoder_precision, runtime.token_budget)
runtime.get_or_load("key", object)
runtime.release_models()
assert "torch" not in sys.modules
"""
    command = [sys.executable, "-c", script, runtime.workspace.root]
    assert subprocess.check_output(command, text=True).strip() == expected


def test_batches_respect_the_token_budget_and_limit_padding():
    assert list(batch_by_length([9, 30, 10, 2, 8], 20)) == [[1], [2, 0], [4], [3]]


def test_only_token_ids_are_padded_with_the_pad_id(runtime_factory):
    sequences = [{"input_ids": [5] * size, "attention_mask": [1] * size} for size in (3, 4)]
    ((batch, inputs),) = iter_padded_batches(sequences, 9, runtime_factory("auto"))
    assert batch == [1, 0]
    assert inputs["input_ids"][1].tolist() == [5, 5, 5, 9]
    assert inputs["attention_mask"][1].tolist() == [1, 1, 1, 0]

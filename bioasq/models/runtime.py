"""Where models run, in which precision, and which of them are loaded."""

import gc
import sys
import time
from collections.abc import Callable, Hashable
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, Literal

from bioasq.core.workspace import WorkspaceDirectory
from bioasq.models.hardware import TOKEN_BUDGETS, Hardware, get_hardware
from bioasq.models.hub import locate_model

if TYPE_CHECKING:
    import torch

# The fraction of a bare matrix product's speed that a complete transformer reaches.
_TRANSFORMER_EFFICIENCY = 0.55


class ModelRuntime:
    """Resolves the `precision` setting once. torch is imported only when a model needs it."""

    def __init__(self, workspace: WorkspaceDirectory) -> None:
        self.workspace = workspace
        self.locate_model = cache(partial(locate_model, workspace))
        self._loaded: dict[Hashable, Any] = {}

    @cached_property
    def hardware(self) -> Hardware:
        return get_hardware(self.workspace.cache)

    @property
    def device(self) -> str:
        return self.hardware.device

    @property
    def token_budget(self) -> int:
        return TOKEN_BUDGETS[self.device]

    @property
    def precision(self) -> Literal["bf16", "fp32"]:
        """Of training, and of the models that have no int8 form."""
        setting = self.workspace.config.precision
        if setting == "bf16" or setting == "fp32":
            return setting
        return "bf16" if self.hardware.has_bf16 else "fp32"

    @property
    def encoder_precision(self) -> Literal["int8", "bf16", "fp32"]:
        """Of inference with Phase A's rerankers and embedders."""
        setting = self.workspace.config.precision
        is_int8 = setting == "int8" or (setting == "auto" and self.device == "cpu")
        return "int8" if is_int8 else self.precision

    @property
    def dtype(self) -> torch.dtype:
        import torch

        return torch.bfloat16 if self.precision == "bf16" else torch.float32

    def autocast(self) -> torch.autocast:
        """Mixed precision, for networks whose weights stay in fp32."""
        import torch

        return torch.autocast(self.device, torch.bfloat16, enabled=self.precision == "bf16")

    def get_or_load[T](self, key: Hashable, load: Callable[[], T]) -> T:
        """The model under `key`, which stays in memory until `release_models`."""
        if key not in self._loaded:
            self._loaded[key] = load()
        return self._loaded[key]

    def release_models(self) -> None:
        if not self._loaded:
            return
        self._loaded.clear()
        # Networks with hooks contain reference cycles.
        gc.collect()
        if (torch := sys.modules.get("torch")) and self.device != "cpu":
            torch.accelerator.empty_cache()

    def estimate_forward_seconds(self, token_count: float, parameter_count: float) -> float:
        """With a backward pass, a network takes three times as long."""
        flops = _TRANSFORMER_EFFICIENCY * _measure_flops(self.device, self.dtype)
        return 2 * token_count * parameter_count / flops


@cache
def _measure_flops(device: str, dtype: torch.dtype) -> float:
    import torch

    size = 1024
    matrix = torch.ones(size, size, dtype=dtype, device=device)
    durations = []
    for _ in range(4):
        start_time = time.perf_counter()
        # Reading a value synchronizes with the device.
        (matrix @ matrix)[0, 0].item()
        durations.append(time.perf_counter() - start_time)
    return 2 * size**3 / min(durations)

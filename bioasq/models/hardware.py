"""Which device torch can use. The result is cached, since importing torch takes seconds."""

import os
import platform
from pathlib import Path
from typing import Literal

from msgspec import Struct

from bioasq.core.cache import Cache, compute_digest

# Tokens in one batch, padding included.
TOKEN_BUDGETS = {"cpu": 2048, "mps": 8192, "cuda": 32768}
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class Hardware(Struct, frozen=True):
    device: Literal["cuda", "mps", "cpu"]
    has_bf16: bool


def get_hardware(cache: Cache) -> Hardware:
    from importlib.metadata import version

    key = compute_digest(
        platform.node(),
        platform.release(),
        version("torch"),
        os.environ.get("CUDA_VISIBLE_DEVICES"),
        # Containers of one host share its boot id, but not its device files.
        _BOOT_ID.read_text() if _BOOT_ID.exists() else None,
        sorted(path.name for path in Path("/dev").glob("nvidia*")),
    )
    return cache.get_or_compute("hardware", [key], Hardware, lambda _: [probe_hardware()])[0]


def probe_hardware() -> Hardware:
    import torch

    if torch.cuda.is_available():
        return Hardware("cuda", torch.cuda.is_bf16_supported(including_emulation=False))
    if torch.backends.mps.is_available():
        return Hardware("mps", has_bf16=False)
    return Hardware("cpu", bool(torch.cpu.get_capabilities().get("avx512_bf16")))

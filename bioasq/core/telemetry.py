"""Turns off the usage reporting that third-party libraries enable by default."""

import os
import sys

# Each library reads its variable on import. Child processes inherit them.
_OPT_OUT_VARIABLES = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
}


def disable_telemetry() -> None:
    """Also covers libraries that a notebook imported before `bioasq`."""
    os.environ.update(_OPT_OUT_VARIABLES)
    if hub_constants := sys.modules.get("huggingface_hub.constants"):
        vars(hub_constants)["HF_HUB_DISABLE_TELEMETRY"] = True
    if onnxruntime := sys.modules.get("onnxruntime"):
        onnxruntime.disable_telemetry_events()

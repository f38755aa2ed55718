"""Reading a model directory's sentence-transformers files, without importing that library."""

from pathlib import Path
from typing import Any

import msgspec

from bioasq.core.errors import InputError

_HEAD_CLASSES = ("Pooling", "Dense", "LayerNorm", "Dropout", "Normalize")
_LEGACY_POOLING_MODES = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max"}


class ModuleEntry(msgspec.Struct, frozen=True):
    """An entry of modules.json."""

    path: str
    type: str

    @property
    def class_name(self) -> str:
        return self.type.rpartition(".")[2]


class _PromptConfig(msgspec.Struct):
    model_type: str = "SentenceTransformer"
    prompts: dict[str, str | None] | None = None
    default_prompt_name: str | None = None


def list_modules(directory: Path) -> list[ModuleEntry]:
    return _read_optional_json(directory / "modules.json", list[ModuleEntry]) or []


def read_config(directory: Path) -> dict[str, Any]:
    return _read_optional_json(directory / "config.json", dict) or {}


def read_default_prompt(directory: Path, model_type: str) -> str:
    """The prefix of each input, if the model was saved as the class named `model_type`."""
    config = _read_optional_json(directory / "config_sentence_transformers.json", _PromptConfig)
    if not config or config.model_type != model_type:
        return ""
    return (config.prompts or {}).get(config.default_prompt_name or "") or ""


def read_pooling_config(directory: Path) -> dict[str, Any]:
    paths = (module.path for module in list_modules(directory) if module.class_name == "Pooling")
    return read_config(directory / next(paths, "1_Pooling"))


def describe_pooling(directory: Path) -> str:
    """Name the steps from token vectors to a text's vector, other than normalization."""
    config = read_pooling_config(directory)
    if not config and "ForCausalLM" in str(read_config(directory).get("architectures")):
        return "lasttoken"
    flags = [key.removeprefix("pooling_mode_") for key in config if key.startswith("pooling_mode_")]
    modes = config.get("pooling_mode") or [
        _LEGACY_POOLING_MODES.get(flag, flag) for flag in flags if config[f"pooling_mode_{flag}"]
    ]
    steps = [modes] if isinstance(modes, str) else modes or ["mean"]
    head_classes = [module.class_name for module in list_modules(directory)[1:]]
    steps += [name for name in head_classes if name not in ("Pooling", "Normalize", "Dropout")]
    return "+".join("first" if step == "cls" else step for step in steps)


def check_modules(directory: Path) -> None:
    """Raise ValueError if loading modules.json would run foreign code, unpickle, or guess."""
    for index, module in enumerate(list_modules(directory)):
        if not module.type.startswith("sentence_transformers."):
            raise ValueError(f"modules.json names {module.type}, and remote code is never run.")
        expected = _HEAD_CLASSES if index else ("Transformer",)
        if module.class_name not in expected or bool(module.path) != bool(index):
            raise ValueError(
                f"modules.json has {module.class_name} at path {module.path!r}; expected a "
                f"Transformer in the top directory, then any of {', '.join(_HEAD_CLASSES)}."
            )
        module_directory = directory / module.path
        has_weights = module.class_name in ("Dense", "LayerNorm")
        if has_weights and not (module_directory / "model.safetensors").is_file():
            raise ValueError(
                f"{module.path}/model.safetensors is missing, and pickled weights are never "
                "loaded. Convert them to safetensors."
            )
        config = read_config(module_directory) if index else {}
        # sentence-transformers would substitute tanh.
        if not (activation := config.get("activation_function", "torch.")).startswith("torch."):
            raise ValueError(f"{module.path} names {activation}, and remote code is never run.")


def _read_optional_json(path: Path, schema: Any) -> Any:
    try:
        return msgspec.json.decode(path.read_bytes(), type=schema) if path.is_file() else None
    except msgspec.DecodeError as error:
        raise InputError(f"{path} cannot be loaded: {error}. Restore the model's files.") from None

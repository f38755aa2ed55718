"""Loading transformers' models and tokenizers without pickles, remote code or console output."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from bioasq.core.errors import InputError, get_first_line
from bioasq.models.hub import PretrainedModel

# cuDNN's attention is several times slower when input shapes vary, as ours do. Every process that
# runs a network imports this module, a cluster's workers included.
torch.backends.cuda.enable_cudnn_sdp(False)


class EncoderNetwork(nn.Module):
    """Maps token ids to the last hidden states, and a pooled vector for each sequence."""

    supports_padding = True

    def __init__(self, model: PretrainedModel) -> None:
        super().__init__()
        self.transformer, missing_keys = load_checkpoint(transformers.AutoModel, model)
        reject_missing_keys(model, (key for key in missing_keys if not key.startswith("pooler.")))
        # A pooler that the checkpoint lacks is random, so the first token's vector replaces it.
        self.has_pooler = getattr(self.transformer, "pooler", None) is not None and not missing_keys
        self.eval()

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        segments = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        output = self.transformer(input_ids=input_ids, attention_mask=attention_mask, **segments)
        hidden_states = output.last_hidden_state
        return hidden_states, output.pooler_output if self.has_pooler else hidden_states[:, 0]


def load_network(
    model_class: Any, model: PretrainedModel, dtype: torch.dtype = torch.float32
) -> Any:
    """Load `model` as one of transformers' Auto classes, with no randomly initialized weight."""
    network, missing_keys = load_checkpoint(model_class, model, dtype)
    # Pegasus computes its position table, and does not store it.
    computed_keys = {
        f"{name}.weight"
        for name, module in network.named_modules()
        if "Sinusoidal" in type(module).__name__
    }
    reject_missing_keys(model, (key for key in missing_keys if key not in computed_keys))
    return network


def load_checkpoint(
    model_class: Any, model: PretrainedModel, dtype: torch.dtype | str = torch.float32
) -> tuple[Any, list[str]]:
    """Return the network, and the names of its weights that the checkpoint lacks."""
    with guard_loading(model):
        network, loading_info = model_class.from_pretrained(
            model.get_directory(),
            use_safetensors=True,
            trust_remote_code=False,
            dtype=dtype,
            output_loading_info=True,
        )
    return network, sorted(loading_info["missing_keys"])


def reject_missing_keys(model: PretrainedModel, missing_keys: Iterable[str]) -> None:
    if key := next(iter(missing_keys), None):
        raise InputError(
            f"The model {model.name} has no weights for {key}. Name a model trained for this role."
        )


def cast_parameters[T: nn.Module](network: T, dtype: torch.dtype) -> T:
    """Cast in place. `network.to(dtype)` would also round buffers, such as rotary tables."""
    for parameter in network.parameters():
        if parameter.is_floating_point():
            parameter.data = parameter.data.to(dtype)
    return network


def load_tokenizer(model: PretrainedModel) -> Any:
    directory = model.get_directory()
    with guard_loading(model):
        tokenizer = transformers.AutoTokenizer.from_pretrained(directory, trust_remote_code=False)
        # Without its files, transformers builds an empty vocabulary. A byte tokenizer needs none.
        filenames = list(tokenizer.vocab_files_names.values())
        if filenames and not any(
            (directory / filename).exists() for filename in [*filenames, "tokenizer.json"]
        ):
            raise ValueError(
                f"{directory} has no tokenizer files, such as tokenizer.json. Add them with the "
                "tokenizer's save_pretrained."
            )
    return tokenizer


@contextmanager
def guard_loading(model: PretrainedModel) -> Iterator[None]:
    """Silence the model libraries' logs, and convert their errors to InputError."""
    loggers = map(logging.getLogger, ("transformers", "sentence_transformers"))
    levels = {logger: logger.level for logger in loggers}
    for logger in levels:
        logger.setLevel(logging.ERROR)
    transformers.utils.logging.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Each file format in a model directory has its own error class.
        cause = get_first_line(error)
        raise InputError(f"The model {model.name} cannot be loaded: {cause}") from None
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)

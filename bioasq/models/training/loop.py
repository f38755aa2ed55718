"""The training loop: AdamW, mixed precision, early stopping and resumable checkpoints."""

import json
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers import PreTrainedModel

from bioasq.core.errors import InputError
from bioasq.core.files import replace_atomically
from bioasq.core.log import logger
from bioasq.core.progress import track_progress
from bioasq.models.runtime import ModelRuntime

# JSON values that a run collects, such as its loss curve. They are saved in each checkpoint.
type TrainingLog = dict[str, Any]

CHECKPOINT_SECONDS = 120.0


class TrainingRun(NamedTuple):
    """The options of `fit_network`.

    The learning rate rises for the fraction `warmup` of the steps, then decays to 0; with None it
    is constant. Each step is seeded from `seed`, so that a resumed run draws the same numbers.
    Without `checkpoint_path` nothing is saved or seeded, and the caller's random stream continues.
    """

    name: str
    checkpoint_path: Path | None
    seed: int
    runtime: ModelRuntime
    warmup: float | None = 0.1
    max_gradient_norm: float = 1.0
    mixed_precision: bool = True


class EarlyStopping(NamedTuple):
    """Stop after `patience` epochs without a lower held-out loss, and restore the best epoch."""

    compute_held_out_loss: Callable[[], float]
    steps_per_epoch: int
    patience: int


def fit_network[Batch](
    network: nn.Module,
    learning_rates: Sequence[tuple[Iterable[nn.Parameter], float]],
    steps: Sequence[Sequence[Batch]],
    compute_loss: Callable[[Batch, TrainingLog], Tensor],
    run: TrainingRun,
    after_step: Callable[[int, TrainingLog], None] | None = None,
    early_stopping: EarlyStopping | None = None,
) -> TrainingLog:
    """Train `network` in place. Each step averages the gradients of its batches."""
    if run.runtime.device == "cpu":
        _use_eager_attention(network)
    parameter_groups = [
        {"params": [parameter for parameter in parameters if parameter.requires_grad], "lr": rate}
        for parameters, rate in learning_rates
    ]
    optimizer = torch.optim.AdamW(parameter_groups, fused=True)
    state = _TrainingState(network, optimizer)
    if run.checkpoint_path and state.load(run.checkpoint_path):
        logger.info(f"Resuming {run.name} after step {len(state.log['loss'])}.")
    log, last_save_time = state.log, time.monotonic()
    with track_progress(f"Training {run.name}", len(steps) - len(log["loss"])) as advance:
        for step in range(len(log["loss"]), len(steps)):
            if run.checkpoint_path:
                torch.manual_seed(run.seed * 1_000_003 + step)
            for group, (_, rate) in zip(optimizer.param_groups, learning_rates, strict=True):
                group["lr"] = rate * _compute_rate_factor(step, len(steps), run.warmup)
            step_loss = 0.0
            # One autocast context for the whole step, so that the weights are cast once.
            with run.runtime.autocast() if run.mixed_precision else nullcontext():
                for batch in steps[step]:
                    loss = compute_loss(batch, log) / len(steps[step])
                    with torch.autocast(loss.device.type, enabled=False):
                        loss.backward()
                    step_loss += loss.item()
            norm = nn.utils.clip_grad_norm_(network.parameters(), run.max_gradient_norm)
            if not norm.isfinite():
                raise InputError(
                    f"Training {run.name} diverged: the gradient norm of step {step + 1} is "
                    f"{norm.item()}. Lower its learning_rate."
                )
            optimizer.step()
            optimizer.zero_grad()
            log["loss"].append(round(step_loss, 4))
            if after_step:
                after_step(step + 1, log)
            advance(1)
            is_epoch_end = early_stopping and (step + 1) % early_stopping.steps_per_epoch == 0
            if early_stopping and is_epoch_end and state.validate_epoch(early_stopping):
                break
            if run.checkpoint_path and time.monotonic() - last_save_time >= CHECKPOINT_SECONDS:
                state.save(run.checkpoint_path)
                last_save_time = time.monotonic()
    restore_parameters(network, state.best_parameters)
    return log


def get_trained_parameters(network: nn.Module) -> dict[str, Tensor]:
    """The parameters that are not frozen. Frozen ones are pretrained, and need not be stored."""
    return {
        name: parameter.detach().cpu().contiguous()
        for name, parameter in network.named_parameters()
        if parameter.requires_grad
    }


@torch.no_grad()
def restore_parameters(network: nn.Module, parameters: Mapping[str, Tensor]) -> None:
    for name, values in parameters.items():
        network.get_parameter(name).copy_(values)


def get_top_layers(transformer: nn.Module, layer_count: int) -> nn.Module:
    """The last `layer_count` layers of an encoder or a decoder."""
    layers = next(module for module in transformer.modules() if isinstance(module, nn.ModuleList))
    return layers[max(0, len(layers) - layer_count) :]


def unfreeze_top_layers(transformer: nn.Module, layer_count: int) -> None:
    get_top_layers(transformer.requires_grad_(False), layer_count).requires_grad_(True)


class _TrainingState:
    """Everything that a checkpoint holds."""

    def __init__(self, network: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        self.network, self.optimizer = network, optimizer
        self.log: TrainingLog = {"loss": []}
        self.best_parameters: dict[str, Tensor] = {}

    @torch.no_grad()
    def validate_epoch(self, early_stopping: EarlyStopping) -> bool:
        """Log the held-out loss, copy the parameters if it is the lowest; True means stop."""
        losses, was_training = self.log.setdefault("held_out_losses", []), self.network.training
        self.network.eval()
        losses.append(early_stopping.compute_held_out_loss())
        self.network.train(was_training)
        epochs_since_best = len(losses) - 1 - losses.index(min(losses))
        if epochs_since_best == 0:
            self.best_parameters = deepcopy(get_trained_parameters(self.network))
        return epochs_since_best >= early_stopping.patience

    def save(self, path: Path) -> None:
        groups = {"weights": get_trained_parameters(self.network), "best": self.best_parameters}
        tensors = {
            f"{prefix}/{name}": values.cpu()
            for prefix, group in (groups | self.optimizer.state_dict()["state"]).items()
            for name, values in group.items()
        }
        log_json = json.dumps(self.log)
        metadata = {"log": log_json, "checksum": _compute_checksum(tensors, log_json)}
        with replace_atomically(path) as temporary_path:
            try:
                save_file(tensors, temporary_path, metadata)
            except SafetensorError as error:
                raise OSError(f"{path}: could not be written ({error}).") from None

    def load(self, path: Path) -> bool:
        """False, with nothing changed, if the checkpoint is missing or corrupt."""
        try:
            with safe_open(path, "pt") as checkpoint:
                log_json, checksum = (checkpoint.metadata()[key] for key in ("log", "checksum"))
                tensors = {
                    key: checkpoint.get_tensor(key).clone() for key in checkpoint.offset_keys()
                }
        except FileNotFoundError, SafetensorError, KeyError:
            return False
        if checksum != _compute_checksum(tensors, log_json):
            return False
        groups: defaultdict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, values in tensors.items():
            prefix, _, name = key.partition("/")
            groups[prefix][name] = values
        restore_parameters(self.network, groups.pop("weights"))
        self.log, self.best_parameters = json.loads(log_json), groups.pop("best", {})
        optimizer_state = {int(index): group for index, group in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": optimizer_state})
        return True


def _compute_checksum(tensors: Mapping[str, Tensor], log_json: str) -> str:
    crc = zlib.crc32(log_json.encode())
    for name, values in sorted(tensors.items()):
        crc = zlib.crc32(name.encode(), crc)
        crc = zlib.crc32(values.reshape(-1).view(torch.uint8).numpy().data, crc)
    return str(crc)


def _use_eager_attention(network: nn.Module) -> None:
    """On a CPU, fused attention has the slower backward pass on short texts."""
    for module in network.modules():
        if isinstance(module, PreTrainedModel):
            module.set_attn_implementation("eager")


def _compute_rate_factor(step: int, step_count: int, warmup: float | None) -> float:
    if warmup is None:
        return 1.0
    warmup_steps = int(warmup * step_count)
    if step < warmup_steps:
        return (step + 1) / (warmup_steps + 1)
    return (step_count - step) / (step_count - warmup_steps)

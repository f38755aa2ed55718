"""The base of every stage that is trained: it keys, trains, stores and loads the weights."""

import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple

import msgspec
from msgspec import Meta, Struct

from bioasq.core.cache import compute_digest
from bioasq.core.errors import InputError
from bioasq.models.hub import PretrainedModel
from bioasq.models.weights import StoredWeights
from bioasq.stages.context import Context, memoize

if TYPE_CHECKING:
    from torch import Tensor

    from bioasq.models.training.loop import TrainingRun

# Fine-tuning on fewer examples would mostly fit noise.
MIN_EXAMPLE_COUNT = 50
MinExampleCount = Annotated[int, Meta(ge=MIN_EXAMPLE_COUNT)]


class TrainingResult(NamedTuple):
    """`log` goes into the model card."""

    tensors: Mapping[str, Tensor]
    log: Mapping[str, Any]


class TrainableStage(Struct, frozen=True, kw_only=True):
    """Each role's model is named by the setting of that name, or else by the workspace.

    The names and values of the settings are part of the key under which weights are stored.
    """

    name: ClassVar[str]
    roles: ClassVar[tuple[str, ...]] = ()
    # Increment when the same settings would give other weights.
    recipe: ClassVar[int] = 1
    # Settings that training does not read, and that are therefore not in the key.
    inference_settings: ClassVar[tuple[str, ...]] = ()
    # Whether its models run in the runtime's `encoder_precision`, which may be int8.
    is_quantizable: ClassVar[bool] = False

    seed: int = 1

    def build_examples(self, context: Context) -> Sequence[Any]:
        """Records with an `id`, drawn from `context.training`."""
        raise NotImplementedError

    def train_model(self, examples: Sequence[Any], context: Context) -> TrainingResult:
        raise NotImplementedError

    def estimate_training_seconds(self, examples: Sequence[Any], context: Context) -> float:
        raise NotImplementedError

    def load_base_model(self, context: Context) -> object:
        """The pretrained network, as training starts from it."""
        return None

    def get_roles(self) -> Sequence[str]:
        return self.roles

    def get_parts(self) -> Sequence[TrainableStage]:
        """The stages that this one builds on, which are trained first."""
        return ()

    def get_precision(self, context: Context) -> str:
        """The resolved precision in which the stage's models run."""
        runtime = context.runtime
        return runtime.encoder_precision if self.is_quantizable else runtime.precision

    def locate_model(self, role: str, context: Context) -> PretrainedModel:
        return context.runtime.locate_model(role, getattr(self, role))

    def estimate_inference_seconds(self, role: str, token_count: float, context: Context) -> float:
        parameter_count = self.locate_model(role, context).count_parameters()
        return context.runtime.estimate_forward_seconds(token_count, parameter_count)

    def needs_training(self, context: Context) -> bool:
        """False if the stage runs on its pretrained models alone."""
        if not self.get_examples(context):
            raise InputError(
                f"{self.name} must be trained, but {context.workspace.data} holds no training "
                f"questions for it{context.training_scope}. Add a training file or earlier "
                "golden batches, or run `best`, which also works untrained."
            )
        return True

    def dependencies(self, context: Context) -> Mapping[str, Any]:
        """Includes the checksum, since retrained weights can differ under the same name."""
        is_used = self.needs_training(context)
        checksum = self.get_weights(context).read_checksum() if is_used else None
        return {**self._describe_models(context), "sha256": checksum}

    def prepare(self, context: Context) -> str:
        self._check_base_model(context)
        names = [self.locate_model(role, context).name for role in self.get_roles()]
        names += [part.prepare(context) for part in self.get_parts()]
        return ", ".join(filter(None, names))

    def is_trained(self, context: Context) -> bool:
        # No short circuit, so that every part that will run untrained logs its warning now.
        parts_trained = [part.is_trained(context) for part in self.get_parts()]
        return not self._lacks_weights(context) and all(parts_trained)

    def estimate(self, context: Context) -> Mapping[str, float]:
        seconds_by_task: dict[str, float] = {}
        for part in self.get_parts():
            seconds_by_task |= part.estimate(context)
        if self._lacks_weights(context):
            seconds = self.estimate_training_seconds(self.get_examples(context), context)
            seconds_by_task[self.get_weights(context).path.name] = seconds
        return seconds_by_task

    def train(self, context: Context) -> None:
        for part in self.get_parts():
            part.train(context)
        if self.needs_training(context):
            self.get_weights(context).train_if_missing(lambda: self._train_and_serialize(context))

    def load_tensors(self, context: Context) -> dict[str, Tensor]:
        """The trained tensors; empty if the stage runs untrained."""
        from safetensors.torch import load_file

        return load_file(self.get_weights(context).path) if self.needs_training(context) else {}

    def describe_run(self, context: Context, warmup: float | None = 0.1) -> TrainingRun:
        from bioasq.models.training.loop import TrainingRun

        checkpoint_path = self.get_weights(context).checkpoint_path
        return TrainingRun(self.name, checkpoint_path, self.seed, context.runtime, warmup)

    @memoize
    def get_examples(self, context: Context) -> Sequence[Any]:
        return self.build_examples(context)

    @memoize
    def get_weights(self, context: Context) -> StoredWeights:
        return StoredWeights(context.workspace.models, self.compute_weights_name(context))

    def compute_weights_name(self, context: Context) -> str:
        """Part of the stored format: any change here makes users train again."""
        key = compute_digest(
            self.recipe,
            self._get_training_settings(),
            [self.locate_model(role, context).revision for role in self.get_roles()],
            [part.get_weights(context).path.name for part in self.get_parts()],
            self.get_examples(context),
        )
        return f"{self.name}-{key[:16]}"

    def _lacks_weights(self, context: Context) -> bool:
        return self.needs_training(context) and not self.get_weights(context).is_complete()

    @memoize
    def _check_base_model(self, context: Context) -> None:
        self.load_base_model(context)

    def _describe_models(self, context: Context) -> Mapping[str, Any]:
        description: dict[str, Any] = {}
        for role in self.get_roles():
            model = self.locate_model(role, context)
            description[role] = {"name": model.name, "revision": model.revision}
        description |= {part.name: part.dependencies(context) for part in self.get_parts()}
        filename = self.get_weights(context).path.name if self.needs_training(context) else None
        return description | {"precision": self.get_precision(context), "weights": filename}

    def _train_and_serialize(self, context: Context) -> tuple[bytes, dict[str, Any]]:
        from safetensors.torch import save

        start_time, examples = time.monotonic(), self.get_examples(context)
        result = self.train_model(examples, context)
        card = {
            "stage": self.name,
            "settings": self._get_training_settings(),
            "models": self._describe_models(context),
            "seconds": round(time.monotonic() - start_time),
            "seen_questions": sorted({example.id for example in examples}),
            **result.log,
        }
        return save(dict(result.tensors)), card

    def _get_training_settings(self) -> dict[str, Any]:
        ignored = (*self.inference_settings, "fine_tune")
        settings = msgspec.to_builtins(self)
        return {name: value for name, value in settings.items() if name not in ignored}


class OptionallyTrainedStage(TrainableStage, frozen=True, kw_only=True):
    """Runs on its pretrained models if `fine_tune` is false, or if there are too few examples."""

    fine_tune: bool = True

    def needs_training(self, context: Context) -> bool:
        return self.fine_tune and len(self.get_examples(context)) >= MIN_EXAMPLE_COUNT

    def is_trained(self, context: Context) -> bool:
        if self.fine_tune and not self.needs_training(context):
            context.warn_once(
                f"{self.name} runs untrained: {context.workspace.data} holds under "
                f"{MIN_EXAMPLE_COUNT} training questions for it{context.training_scope}."
            )
            return True
        return super().is_trained(context)

"""A cross-encoder: one relevance score for each pair of a question and a text."""

from collections.abc import Callable, Sequence

from torch import Tensor, nn
from transformers import AutoConfig

from bioasq.core.errors import InputError
from bioasq.models.hub import PretrainedModel
from bioasq.models.inference.backends import compute_pooled_outputs, create_backend
from bioasq.models.inference.modular import ModularNetwork
from bioasq.models.loading import guard_loading
from bioasq.models.runtime import ModelRuntime
from bioasq.models.tokens import Tokenizer


class ScoringNetwork(ModularNetwork):
    """Maps token ids to the last hidden states and the log-odds of relevance.

    With a `seed` it will be fine-tuned, so it may be a plain encoder, whose head starts random.
    """

    def __init__(self, model: PretrainedModel, seed: int | None = None) -> None:
        with guard_loading(model):
            config = AutoConfig.from_pretrained(model.get_directory(), trust_remote_code=False)
        # sentence-transformers would give a plain encoder one label; stored heads have two.
        super().__init__(model, "scores", seed, num_labels=config.num_labels)
        if self.missing_head_keys and seed is None:
            raise InputError(
                f"The model {model.name} is a plain encoder, so it ranks only after fine-tuning. "
                "Name a trained cross-encoder, or give the reranker training questions."
            )
        if self.output_size > 2:
            raise InputError(
                f"The model {model.name} has {self.output_size} classes; a reranker has 1 or 2. "
                "Name a cross-encoder that scores relevance."
            )
        if self.is_classifier:
            layers = (layer for layer in self.transformer.modules() if isinstance(layer, nn.Linear))
            list(layers)[-1].register_forward_hook(_recompute_in_fp32)

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        hidden_states, logits = super().forward(input_ids, attention_mask, token_type_ids)
        return hidden_states, logits[:, 1:] - logits[:, :1] if self.output_size == 2 else logits


def _recompute_in_fp32(layer: nn.Module, inputs: tuple[Tensor], _: Tensor) -> Tensor:
    """bf16 scores are so coarse that the top documents would tie."""
    parameters = (parameter.float() for parameter in layer.parameters())
    return nn.functional.linear(inputs[0].float(), *parameters)


class PairScorer:
    def __init__(
        self,
        model: PretrainedModel,
        weights_checksum: str | None,
        build: Callable[[], ScoringNetwork],
        runtime: ModelRuntime,
    ) -> None:
        """`weights_checksum` identifies the fine-tuned weights that `build` loads, if any."""
        self.tokenizer = Tokenizer(model)
        key = "score", model.revision, weights_checksum
        self.backend = create_backend(build, key, self.tokenizer, runtime)

    def score(self, question: str, texts: Sequence[str], max_tokens: int) -> list[float]:
        batch = self.tokenizer.encode_pairs(question, texts, max_tokens)
        return compute_pooled_outputs(self.backend, batch)[:, 0].tolist()

"""Rerankers and embedders as sentence-transformers defines them: a transformer, then modules."""

from contextlib import suppress
from typing import Any, Literal

import torch
from torch import Tensor, nn

from bioasq.models.batching import TokenSequence, pad_batch
from bioasq.models.hub import PretrainedModel
from bioasq.models.layout import check_modules
from bioasq.models.loading import guard_loading, load_checkpoint, reject_missing_keys
from bioasq.models.tokens import EXAMPLE_PAIR, Tokenizer, split_encoding

_TASKS = ("feature-extraction", "sequence-classification")
_MAX_EXAMPLE_TOKENS = 512
_PAD_TOKEN_COUNT = 3
_TOLERANCE = 1e-3


class ModularNetwork(nn.Module):
    """Maps right-padded token ids to the last hidden states and the last module's output.

    `head` stays in fp32. `missing_head_keys` are the classifier's weights that the checkpoint
    lacks, which are random. The attribute names are part of stored tensors' names.
    """

    def __init__(
        self,
        model: PretrainedModel,
        output_name: Literal["scores", "sentence_embedding"],
        seed: int | None = None,
        **options: Any,
    ) -> None:
        """`seed` initializes missing weights. `options` go to sentence-transformers."""
        # The import takes seconds, and a cached int8 model does not need it.
        from sentence_transformers import CrossEncoder, SentenceTransformer

        super().__init__()
        with guard_loading(model):
            check_modules(model.get_directory())
            if seed is not None:
                torch.manual_seed(seed)
            reference = (CrossEncoder if output_name == "scores" else SentenceTransformer)(
                str(model.get_directory()),
                device="cpu",
                local_files_only=True,
                trust_remote_code=False,
                model_kwargs={"use_safetensors": True, "dtype": torch.float32},
                **options,
            ).eval()
            first_module, *head_modules = reference
            if (task := first_module.transformer_task) not in _TASKS:
                raise ValueError(f"its task is {task}; expected {' or '.join(_TASKS)}.")
            self.transformer: Any = first_module.model
            self.head = nn.Sequential(*head_modules)
            self._output_name, self.is_classifier = output_name, task == "sequence-classification"
            self.eval()
            self.missing_head_keys = self._find_missing_head_keys(model)
            self._compare_with_reference(reference, Tokenizer(model))

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        inputs = {"input_ids": input_ids, "attention_mask": attention_mask}
        if token_type_ids is not None:
            inputs["token_type_ids"] = token_type_ids
        # output_hidden_states would install hooks that cannot be serialized for a cluster.
        body_outputs = []
        with self.transformer.base_model.register_forward_hook(
            lambda module, arguments, output: body_outputs.append(output)
        ):
            output = self.transformer(**inputs)
        hidden_states = body_outputs[0].last_hidden_state
        if self.is_classifier:
            features = {"scores": output.logits.float()}
        else:
            features = {"token_embeddings": hidden_states.float()}
        return hidden_states, self.head(inputs | features)[self._output_name]

    def _find_missing_head_keys(self, model: PretrainedModel) -> list[str]:
        # sentence-transformers discards the loading report. In its own dtype the checkpoint is
        # only memory-mapped, so a second load is cheap.
        _, missing_keys = load_checkpoint(type(self.transformer), model, "auto")
        prefix = f"{self.transformer.base_model_prefix}." if self.is_classifier else ""
        body_keys = [key for key in missing_keys if key.startswith(prefix)]
        reject_missing_keys(model, (key for key in body_keys if "pooler." not in key))
        return missing_keys if self.is_classifier else []

    @torch.no_grad()
    def _compare_with_reference(self, reference: Any, tokenizer: Tokenizer) -> None:
        """Require `reference`'s output for an example. Set `output_size` and `supports_padding`."""
        question, text = EXAMPLE_PAIR
        max_tokens = min(_MAX_EXAMPLE_TOKENS, tokenizer.max_tokens)
        options = {"processing_kwargs": {"text": {"padding": False}}}
        if self._output_name == "scores":
            (sequence,) = split_encoding(tokenizer.encode_pairs(question, [text], max_tokens))
            prompt = reference.prompts.get(reference.default_prompt_name)
            features = reference.preprocess([EXAMPLE_PAIR], prompt=prompt, **options)
        else:
            # An embedder's prompts are the `question_prefix` and `document_prefix` settings.
            (sequence,) = split_encoding(tokenizer.encode_texts([text], max_tokens))
            features = reference.preprocess([text], **options)
        if features["input_ids"].tolist() != [sequence["input_ids"]]:
            raise ValueError(
                "it formats its input with a chat template or tokenizer options, which are not "
                "supported. Name another model."
            )
        expected = reference(features)[self._output_name].flatten()

        def is_reproduced(sequences: list[TokenSequence]) -> bool:
            inputs = pad_batch(sequences, tokenizer.pad_token_id, "cpu")
            _, output = ModularNetwork.forward(self, **inputs)
            return torch.allclose(output[0], expected, rtol=_TOLERANCE, atol=_TOLERANCE)

        if not is_reproduced([sequence]):
            raise ValueError("its output differs from sentence-transformers'. Name another model.")
        self.output_size = len(expected)
        # False if it needs left padding or has no pad token. It then runs one sequence at a time.
        self.supports_padding = False
        longer = {name: [*row, *row[-_PAD_TOKEN_COUNT:]] for name, row in sequence.items()}
        # A decoder without a pad token raises for a batch of two.
        with suppress(ValueError):
            self.supports_padding = is_reproduced([sequence, longer])

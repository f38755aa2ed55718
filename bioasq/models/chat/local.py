"""A chat model that transformers runs in this process."""

from collections.abc import Sequence
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM

from bioasq.core.errors import InputError
from bioasq.models.chat.protocol import Completion, Message, NoUsableReplyError
from bioasq.models.hub import PretrainedModel
from bioasq.models.loading import load_network, load_tokenizer
from bioasq.models.runtime import ModelRuntime


class LocalChatModel:
    def __init__(self, model: PretrainedModel, runtime: ModelRuntime) -> None:
        self.name, self.tokenizer = model.name, load_tokenizer(model)
        if not self.tokenizer.chat_template:
            raise InputError(f"The model {model.name} has no chat template. Name a chat model.")
        self.network = load_network(AutoModelForCausalLM, model, runtime.dtype).to(runtime.device)

    @torch.inference_mode()
    def complete(self, messages: Sequence[Message], request: dict[str, Any]) -> Completion:
        """Structured output is obtained by prefilling the start of the JSON object."""
        prefill = _build_prefill(request["response_format"]) if "response_format" in request else ""
        escaped_messages = [
            message | {"content": self._escape_special_tokens(message["content"])}
            for message in messages
        ]
        try:
            prompt = self.tokenizer.apply_chat_template(
                escaped_messages, tokenize=False, add_generation_prompt=True
            )
        except TemplateError as error:
            raise InputError(
                f"The chat template of {self.name} rejects the messages ({error}). If it has no "
                'system role, set system_prompt = "".'
            ) from None
        options = {"add_special_tokens": False, "return_token_type_ids": False}
        inputs = self.tokenizer(prompt + prefill, return_tensors="pt", **options)
        prompt_tokens, max_tokens = inputs["input_ids"].shape[1], request["max_tokens"]
        context_length = getattr(self.network.config, "max_position_embeddings", torch.inf)
        if prompt_tokens + max_tokens > context_length:
            raise NoUsableReplyError(
                f"a prompt of {prompt_tokens} tokens is too long for the model: max_tokens is "
                f"{max_tokens}, and its context length is {context_length}"
            )
        torch.manual_seed(request["seed"])
        sampling = {"temperature": request["temperature"]} if request.get("temperature") else {}
        reply_ids = self.network.generate(
            **inputs.to(self.network.device),
            max_new_tokens=max_tokens,
            do_sample=bool(sampling),
            # A single sequence is never padded, and many chat models have no pad token.
            pad_token_id=self.tokenizer.eos_token_id,
            **sampling,
        )[0, prompt_tokens:]
        text = prefill + self.tokenizer.decode(reply_ids, skip_special_tokens=True)
        return Completion(text, prompt_tokens, len(reply_ids))

    def _escape_special_tokens(self, content: str) -> str:
        """A control token's string in a snippet must not end the turn."""
        for token in self.tokenizer.added_tokens_decoder.values():
            if token.special:
                content = content.replace(token.content, f"{token.content[0]} {token.content[1:]}")
        return content


def _build_prefill(response_format: dict[str, Any]) -> str:
    answer_type = response_format["json_schema"]["schema"]["properties"]["answer"]["type"]
    return '{"answer": ["' if answer_type == "array" else '{"answer": "'

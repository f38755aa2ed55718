"""The interface of a chat model."""

from collections.abc import Sequence
from typing import Any, Protocol

from msgspec import Struct

type Message = dict[str, str]


class Completion(Struct, frozen=True):
    """Cached replies are stored in this format."""

    text: str
    prompt_tokens: int = 0
    reply_tokens: int = 0


class NoUsableReplyError(Exception):
    """One request got no usable reply. Other requests may still succeed."""


class ChatModel(Protocol):
    def complete(self, messages: Sequence[Message], request: dict[str, Any]) -> Completion:
        """`request` holds the other fields of an OpenAI chat completion request."""

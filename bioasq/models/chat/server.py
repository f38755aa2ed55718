"""A chat model behind a server that implements OpenAI's chat completions."""

import ipaddress
import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from bioasq.core.errors import InputError
from bioasq.models.chat.protocol import Completion, Message, NoUsableReplyError

_UNREACHABLE_ERRORS = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_CONNECT_TIMEOUT_SECONDS = 10
# A shorter placeholder, such as "no", is not a secret, and may be a word of the reply.
_MIN_SECRET_LENGTH = 8


class _IsolatedClient(openai.OpenAI):
    """Sends no header from OPENAI_* environment variables, and none about this machine."""

    @property
    def default_headers(self) -> dict[str, Any]:
        json_type = "application/json"
        return {"Accept": json_type, "Content-Type": json_type, "User-Agent": self.user_agent}


class ServerChatModel:
    """The API key goes only to `url`: no redirect is followed, and no message contains it."""

    def __init__(self, url: str, key_variable: str, retries: int, timeout: float) -> None:
        self._url = url.rstrip("/").removesuffix("/chat/completions")
        self._key_variable = key_variable
        self._api_key = os.environ.get(key_variable, "").strip()
        if not (self._api_key.isascii() and self._api_key.isprintable()):
            raise InputError(f"{key_variable} is not printable ASCII. Set it to the API key.")
        self._client = _IsolatedClient(
            base_url=self._url,
            # Each request sets or omits the Authorization header itself.
            api_key="unused",
            max_retries=retries,
            timeout=openai.Timeout(timeout, connect=_CONNECT_TIMEOUT_SECONDS),
            # A proxy from the environment must not receive requests for this machine.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=not _is_loopback(urlsplit(url).hostname or "")
            ),
        )

    def complete(self, messages: Sequence[Message], request: dict[str, Any]) -> Completion:
        response = self._post_request({"messages": messages} | request)
        status = f"{response.status_code} {self._redact_key(' '.join(response.text.split()))[:200]}"
        if response.status_code in (401, 403):
            raise InputError(
                f"{self._url} refused the request: {status}. Set {self._key_variable} to its key."
            )
        if response.status_code in (404, 405) or response.is_redirect:
            raise InputError(
                f"{self._url} responded {status}. Check the settings `model` and `server`, which "
                "usually ends in /v1."
            )
        if not response.is_success:
            raise NoUsableReplyError(f"the server responded {status}")
        try:
            body = response.json()
            usage, text = body.get("usage") or {}, body["choices"][0]["message"]["content"] or ""
            counts = (int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens"))
            return Completion(self._redact_key(text).encode(errors="ignore").decode(), *counts)
        except ValueError, LookupError, TypeError, AttributeError, RecursionError:
            raise NoUsableReplyError(f"the response is not a chat completion: {status}") from None

    def _post_request(self, body: dict[str, Any]) -> httpx2.Response:
        """Not `chat.completions.create`, since the `request` setting may add or drop any field."""
        authorization = f"Bearer {self._api_key}" if self._api_key else openai.omit
        try:
            return self._client.post(
                "/chat/completions",
                cast_to=httpx2.Response,
                body=body,
                options={"headers": {"Authorization": authorization}},
            )
        except openai.APIStatusError as error:
            return error.response
        except openai.APIConnectionError as error:
            cause = type(error.__cause__ or error).__name__
            if isinstance(error.__cause__, _UNREACHABLE_ERRORS):
                raise InputError(
                    f"{self._url} cannot be reached ({cause}). Start the server and repeat the "
                    "command; the replies so far are cached."
                ) from None
            raise NoUsableReplyError(f"the request failed ({cause})") from None

    def _redact_key(self, text: str) -> str:
        is_secret = len(self._api_key) >= _MIN_SECRET_LENGTH
        return text.replace(self._api_key, "[key]") if is_secret else text


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified

"""The stage that prompts a chat model."""

import json
from collections.abc import Mapping, Sequence
from multiprocessing.pool import ThreadPool
from string import Template
from typing import Annotated, Any
from urllib.parse import urlsplit

from msgspec import Meta, Struct
from msgspec.structs import replace

from bioasq.core.cache import compute_digest
from bioasq.core.errors import InputError
from bioasq.core.records import Answer, Question, Reply
from bioasq.core.settings import NonNegativeInt, PositiveInt
from bioasq.core.text.evidence import extract_passages
from bioasq.models.chat.protocol import ChatModel, Completion, Message, NoUsableReplyError
from bioasq.models.hub import PretrainedModel
from bioasq.stages.context import Context, memoize
from bioasq.stages.llm.prompts import (
    PLACEHOLDERS,
    PROMPTS,
    RETRY_PROMPT,
    SYSTEM_PROMPT,
    FewShotIndex,
    build_gold_message,
    build_user_message,
)
from bioasq.stages.llm.replies import build_reply_schema, parse_reply

_SNIPPETS_PER_EXAMPLE = 3


class LanguageModel(Struct, frozen=True, kw_only=True):
    """Settings are described in docs/language-models.md."""

    model: str
    server: str | None = None
    key_variable: str = "BIOASQ_API_KEY"
    system_prompt: str = SYSTEM_PROMPT
    prompt: str | None = None
    examples: NonNegativeInt = 3
    max_snippets: PositiveInt = 20
    structured: bool = True
    temperature: Annotated[float, Meta(ge=0, le=2)] = 0
    max_tokens: PositiveInt = 512
    seed: int = 1
    request: dict[str, Any] = {}
    concurrency: Annotated[int, Meta(ge=1, le=256)] = 4
    retries: Annotated[int, Meta(ge=0, le=10)] = 2
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 120

    def __post_init__(self) -> None:
        template = Template(self.prompt or "")
        if not template.is_valid() or set(template.get_identifiers()) - set(PLACEHOLDERS):
            placeholders = ", ".join(f"${name}" for name in PLACEHOLDERS)
            raise ValueError(f"prompt may contain only {placeholders}, and $$ for a dollar sign")
        if self.prompt is not None and "question" not in template.get_identifiers():
            raise ValueError("prompt needs $question")
        try:
            json.dumps(self.request, allow_nan=False)
        except TypeError as error:
            raise ValueError(f"request must be JSON ({error})") from None
        # These messages omit the value, which may contain an API key.
        if self.server is not None:
            url = urlsplit(self.server)
            if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
                raise ValueError("server must be a URL, such as http://localhost:8000/v1")
            if "@" in url.netloc or url.query:
                raise ValueError(
                    "server is recorded with each run, so it may have no credentials or query; "
                    f"put a key in ${self.key_variable}"
                )
        if not (self.key_variable.isidentifier() and self.key_variable.isupper()):
            raise ValueError(
                "key_variable is an environment variable's uppercase name, not the key"
            )

    @property
    def questions_per_chunk(self) -> int:
        return 8 * self.concurrency if self.server else 1

    def answer(self, questions: Sequence[Question], context: Context) -> list[Reply]:
        identity = self.server or compute_digest(
            self._locate_model(context), context.runtime.precision
        )
        keys, tasks = [], {}
        for question in questions:
            answer_type = _get_answer_type(question)
            messages = self._build_messages(question, answer_type, context)
            keys.append(compute_digest(identity, self._build_request(answer_type), messages))
            tasks[keys[-1]] = messages, answer_type
        replies = {}
        for key, cached in context.workspace.cache.get("completions", keys, Completion).items():
            replies[key] = _build_reply(cached, parse_reply(cached.text, tasks[key][1]))
        if pending_keys := [key for key in tasks if key not in replies]:
            chat = self._load_chat_model(context)

            def request_reply(key: str) -> tuple[str, Reply]:
                return key, self._request_reply(chat, key, *tasks[key], context)

            if self.server:
                # Its threads are daemons, so a hung server cannot delay the exit past a deadline.
                with ThreadPool(self.concurrency) as pool:
                    replies.update(pool.imap(request_reply, pending_keys))
            else:
                replies.update(map(request_reply, pending_keys))
        passages = (extract_passages(question, self.max_snippets) for question in questions)
        return [
            replace(replies[key], sources=tuple(snippets.values()))
            for key, snippets in zip(keys, passages, strict=True)
        ]

    def dependencies(self, context: Context) -> Mapping[str, Any]:
        dependencies = {"model": self.model, "examples": context.training_digest}
        if self.server:
            return dependencies
        revision = self._locate_model(context).revision
        return dependencies | {"revision": revision, "precision": context.runtime.precision}

    def prepare(self, context: Context) -> str:
        """Send a test request, so that a wrong URL, key or model fails before a run."""
        messages = [*self._build_system_messages(), {"role": "user", "content": "Hello."}]
        chat, request = self._load_chat_model(context), self._build_request("yesno")
        # The runtime keeps the reply, so that one request serves all slots.
        key = compute_digest(self.server, messages, request)
        try:
            context.runtime.get_or_load(key, lambda: chat.complete(messages, request))
        except NoUsableReplyError as error:
            raise InputError(f"{self.model} does not reply: {error}") from None
        return self.model

    def _build_system_messages(self) -> list[Message]:
        return [{"role": "system", "content": self.system_prompt}] if self.system_prompt else []

    def _build_messages(
        self, question: Question, answer_type: str, context: Context
    ) -> list[Message]:
        template = self.prompt or PROMPTS[answer_type]
        messages = self._build_system_messages()
        if self.examples:
            index = _build_few_shot_index(question.type, answer_type, context)
            for example in index.find_similar(question, self.examples):
                # Only the prompt for an ideal answer states the exact answer.
                example_input = example if answer_type == "ideal" else example.to_phase_b_question()
                messages.append(build_user_message(template, example_input, _SNIPPETS_PER_EXAMPLE))
                messages.append(build_gold_message(example, answer_type))
        return [*messages, build_user_message(template, question, self.max_snippets)]

    def _build_request(self, answer_type: str) -> dict[str, Any]:
        """The `request` setting adds fields for a server, and drops those that it sets to ""."""
        schema = {"name": "answer", "strict": True, "schema": build_reply_schema(answer_type)}
        response_format = {"type": "json_schema", "json_schema": schema}
        fields = {
            "model": self.model,
            "temperature": self.temperature,
            "max_tokens": self.max_tokens,
            "seed": self.seed,
            "response_format": response_format if self.structured else "",
        } | (self.request if self.server else {})
        return {name: value for name, value in fields.items() if value != ""}

    def _request_reply(
        self, chat: ChatModel, key: str, messages: list[Message], answer_type: str, context: Context
    ) -> Reply:
        """Only a reply that parses is cached, so the next run repeats the failed requests."""
        total, error_message = Completion(""), ""
        for _ in range(self.retries + 1):
            try:
                completion = chat.complete(messages, self._build_request(answer_type))
            except NoUsableReplyError as error:
                return _build_reply(total, Answer(), str(error))
            total = Completion(
                completion.text,
                total.prompt_tokens + completion.prompt_tokens,
                total.reply_tokens + completion.reply_tokens,
            )
            try:
                answer = parse_reply(completion.text, answer_type)
            except NoUsableReplyError as error:
                error_message = str(error)
                invalid_reply = {"role": "assistant", "content": completion.text or "..."}
                messages = [*messages, invalid_reply, {"role": "user", "content": RETRY_PROMPT}]
            else:
                context.workspace.cache.put("completions", {key: total})
                return _build_reply(total, answer)
        return _build_reply(total, Answer(), error_message)

    def _load_chat_model(self, context: Context) -> ChatModel:
        if self.server:
            from bioasq.models.chat.server import ServerChatModel

            options = self.server, self.key_variable, self.retries, self.timeout
            return context.runtime.get_or_load(options, lambda: ServerChatModel(*options))
        from bioasq.models.chat.local import LocalChatModel

        model, runtime = self._locate_model(context), context.runtime
        return runtime.get_or_load((LocalChatModel, model), lambda: LocalChatModel(model, runtime))

    def _locate_model(self, context: Context) -> PretrainedModel:
        return context.runtime.locate_model("chat", self.model)


@memoize
def _build_few_shot_index(question_type: str, answer_type: str, context: Context) -> FewShotIndex:
    examples = [
        question
        for question in context.training
        if question.type == question_type
        and question.snippets
        and (question.answer.ideal if answer_type == "ideal" else question.answer.exact)
    ]
    return FewShotIndex(examples)


def _get_answer_type(question: Question) -> str:
    """The ideal answer is requested once the question has its exact answer."""
    return "ideal" if question.type == "summary" or question.answer.exact else question.type


def _build_reply(completion: Completion, answer: Answer, error_message: str = "") -> Reply:
    counts = {"prompt_tokens": completion.prompt_tokens, "reply_tokens": completion.reply_tokens}
    return replace(Reply(answer.exact, answer.ideal), error_message=error_message, **counts)

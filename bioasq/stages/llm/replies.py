"""The JSON schema of a chat model's reply, and its parser, which rejects anything ambiguous."""

import json
import re
from typing import Any

from bioasq.core.records import Answer
from bioasq.models.chat.protocol import NoUsableReplyError

_ENTRIES_SCHEMA = {"type": "array", "items": {"type": "string"}}
_ANSWER_SCHEMAS = {
    "yesno": {"type": "string", "enum": ["yes", "no"]},
    "factoid": _ENTRIES_SCHEMA,
    "list": _ENTRIES_SCHEMA,
    "ideal": {"type": "string"},
}
_OBJECT_START = re.compile(r'\{\s*"')
_YES_OR_NO = re.compile(r"\W*(yes|no)\W*", re.IGNORECASE)
# A reply has a few hundred characters. This bounds the search for its JSON.
_MAX_REPLY_CHARACTERS = 20_000


def build_reply_schema(answer_type: str) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {"answer": _ANSWER_SCHEMAS[answer_type]},
        "required": ["answer"],
        "additionalProperties": False,
    }


def parse_reply(text: str, answer_type: str) -> Answer:
    # A reasoning model writes a <think> block first. A reply truncated inside it has no answer.
    reply = text.rpartition("</think>")[2].partition("<think>")[0][:_MAX_REPLY_CHARACTERS]
    is_bare_word = answer_type == "yesno" and _YES_OR_NO.fullmatch(reply)
    values = [reply] if is_bare_word else _extract_answer_values(reply)
    answers = {answer for value in values if (answer := _convert_value(value, answer_type))}
    if len(answers) != 1:
        raise NoUsableReplyError(f"the reply has {len(answers)} answers; expected 1: {text[:80]!r}")
    return answers.pop()


def _extract_answer_values(reply: str) -> list[Any]:
    """Return the "answer" of each JSON object, ignoring any prose or code fence around it."""
    values = []
    for match in _OBJECT_START.finditer(reply):
        try:
            json_object, _ = json.JSONDecoder(strict=False).raw_decode(reply, match.start())
        except ValueError, RecursionError:
            continue
        values += [value for key, value in json_object.items() if key.lower() == "answer"]
    return values


def _convert_value(value: Any, answer_type: str) -> Answer | None:
    if answer_type == "yesno":
        match = isinstance(value, str) and _YES_OR_NO.fullmatch(value)
        return Answer(match[1].lower()) if match else None
    items = value if isinstance(value, list) and answer_type != "ideal" else [value]
    if not all(type(item) in (str, int, float) for item in items):
        return None
    # JSON can escape a lone surrogate, which UTF-8 cannot encode.
    texts = [str(item).encode(errors="ignore").decode().strip() for item in items]
    if not (texts := [text for text in texts if re.search(r"\w", text)]):
        return None
    if answer_type == "ideal":
        return Answer(ideal=(texts[0],))
    return Answer(tuple((text,) for text in texts))

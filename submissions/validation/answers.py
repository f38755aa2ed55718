"""Exact and ideal answers. A repair keeps, truncates or removes an answer, and never adds one."""

import re
from typing import Any

from msgspec.structs import replace

from bioasq.core.records import (
    MAX_ENTRIES,
    MAX_ENTRY_CHARACTERS,
    MAX_IDEAL_WORDS,
    Answer,
    BaseQuestion,
)
from submissions.format import Response
from submissions.validation.findings import FindingLog, Severity
from submissions.validation.keys import JsonObject, is_text, is_text_list

type ExactAnswer = str | tuple[tuple[str, ...], ...] | None

# The organisers' server accepts answers over the documented limits, up to these.
_SERVER_MAX_ENTRY_CHARACTERS = 400
_SERVER_MAX_IDEAL_WORDS = 350
# Matches "No, it is not", but neither "No evidence exists" nor "yes/no".
_YESNO_PREFIX = re.compile(r"\W*(yes|no)(?:\W*$|\s*[,.;:!])", re.IGNORECASE)
_NON_ASCII_SPACE = re.compile(r"[^\S\x00-\x7f]")


def parse_answer(entry: JsonObject, question: BaseQuestion, log: FindingLog) -> Answer:
    ideal = _parse_ideal(entry.get("ideal_answer", ""), log)
    exact = _parse_exact(entry["exact_answer"], question, log) if "exact_answer" in entry else None
    return Answer(exact or None, (ideal,) if ideal else ())


def repair_answer(response: Response, log: FindingLog) -> Response:
    question_type = response.question.type
    exact: ExactAnswer = response.yes_or_no
    if limit := MAX_ENTRIES.get(question_type):
        log.check_count(len(response.entries), limit, f"{question_type} entries")
        entries = filter(None, (_repair_entry(entry, log) for entry in response.entries))
        unique_entries = log.remove_duplicates(entries, "an entry", str.lower)
        exact = tuple((entry,) for entry in unique_entries[:limit])
    if question_type != "summary" and not exact:
        log.warn("there is no exact answer, which counts as a wrong one")
    ideal = _repair_ideal(response.ideal, log)
    return replace(response, answer=Answer(exact or None, (ideal,) if ideal else ()))


def infer_yesno(value: Any) -> str | None:
    """The "yes" or "no" that a JSON `value` of any shape states unambiguously, or None."""
    texts = [("yes" if value else "no")] if isinstance(value, bool) else _flatten_strings(value)
    labels = {match[1].lower() if (match := _YESNO_PREFIX.match(text)) else None for text in texts}
    return labels.pop() if len(labels) == 1 else None


def _parse_exact(value: Any, question: BaseQuestion, log: FindingLog) -> ExactAnswer:
    if value is None:
        log.add(Severity.CRASH, "exact_answer is null", "left the question unanswered")
        return None
    if question.type == "yesno":
        return _parse_yesno(value, question, log)
    entries = _parse_entry_list(value, question, log)
    if entries and question.type == "summary":
        log.warn("a summary question has an exact answer", "removed it", value)
        return None
    return tuple((entry,) for entry in entries)


def _parse_yesno(value: Any, question: BaseQuestion, log: FindingLog) -> str | None:
    # Synergy's official files have "" for a question without an answer.
    if value in ("yes", "no") or (value == "" and question.answer_ready is not None):
        return value
    label = infer_yesno(value)
    # The evaluator parses a list of lists here, so one in a Phase A file is harmless.
    is_nested_list = isinstance(value, list) and all(map(is_text_list, value))
    severity = Severity.REJECTED if isinstance(value, str) or is_nested_list else Severity.CRASH
    repair = "respelt it" if label else "left the question unanswered"
    log.add(severity, 'a yes/no answer is not exactly "yes" or "no"', repair, value)
    return label


def _parse_entry_list(value: Any, question: BaseQuestion, log: FindingLog) -> list[str]:
    if not isinstance(value, list):
        if not isinstance(value, str):
            log.add(Severity.CRASH, "exact_answer is not a list of lists", "made it one", value)
        elif value and question.type != "summary":
            log.add(Severity.MISREAD, "exact_answer is a string", "made it the one entry", value)
        return [text for text in _flatten_strings(value) if text]
    if not all(isinstance(entry, list) for entry in value):
        cause = 'exact_answer is a flat list, not of the form [["a"], ["b"]]'
        log.add(Severity.CRASH, cause, "wrapped each entry", value)
    entries = []
    for entry in value:
        synonyms = _flatten_strings(entry)
        if isinstance(entry, list) and not is_text_list(entry):
            log.add(Severity.CRASH, "an entry has a value that is not text", "kept its text", entry)
        elif not synonyms:
            log.warn("an entry is empty", "removed it", entry)
        elif synonyms[1:]:
            log.warn("only an entry's first synonym counts", "kept the first", entry)
        entries += synonyms[:1]
    return entries


def _flatten_strings(value: Any) -> list[str]:
    """The strings and numbers in nested lists. The JSON reader limits the depth."""
    if isinstance(value, list):
        return [text for item in value for text in _flatten_strings(item)]
    return [str(value)] if is_text(value) else []


def _parse_ideal(value: Any, log: FindingLog) -> str:
    if isinstance(value, str):
        return value
    text = next((text for text in _flatten_strings(value) if text.strip()), "")
    repair = "kept its first text" if text else "emptied it"
    # The evaluator reads a list, as in the gold, and a list of one text is unambiguous.
    severity = Severity.WARNING if value in ([], [text], [""]) else Severity.REJECTED
    log.add(severity, "ideal_answer is not one string", repair, value)
    return text


def _repair_entry(entry: str, log: FindingLog) -> str:
    text = entry.strip()
    if not text:
        log.warn("an entry is blank, and counts as a wrong one", "removed it")
    elif text != entry:
        log.warn("spaces around an entry keep it from matching", "trimmed it", entry)
    if len(text) > MAX_ENTRY_CHARACTERS:
        is_rejected = len(text) > _SERVER_MAX_ENTRY_CHARACTERS
        cause = f"an entry has more than {MAX_ENTRY_CHARACTERS} characters"
        severity = Severity.REJECTED if is_rejected else Severity.WARNING
        log.add(severity, cause, "truncated it", len(text))
    return text[:MAX_ENTRY_CHARACTERS].rstrip()


def _repair_ideal(text: str, log: FindingLog) -> str:
    words = text.split()
    if not words:
        log.warn("there is no ideal answer")
    if "<" in text:
        log.warn("the organisers' ROUGE may stop at the ideal answer's '<'")
    if "\n" in text.strip():
        cause = "the organisers' ROUGE may stop at the ideal answer's line break"
        log.warn(cause, "joined the lines")
        text = " ".join(words)
    if not text.isascii() and _NON_ASCII_SPACE.search(text):
        cause = "ROUGE deletes the ideal answer's special spaces, and joins the words around them"
        log.warn(cause, "made them plain spaces")
        text = " ".join(words)
    if len(words) > MAX_IDEAL_WORDS:
        severity = Severity.REJECTED if len(words) > _SERVER_MAX_IDEAL_WORDS else Severity.WARNING
        cause = f"the ideal answer has more than {MAX_IDEAL_WORDS} words"
        log.add(severity, cause, "truncated it", len(words))
        text = " ".join(words[:MAX_IDEAL_WORDS])
    return text

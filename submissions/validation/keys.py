"""Mapping misspelled JSON keys to the official ones."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from submissions.validation.findings import FindingLog, Severity

type JsonObject = Mapping[str, Any]


def is_text(value: Any) -> bool:
    """True for numbers too, since the evaluator reads a number as its digits."""
    return type(value) in (str, int, float)


def is_text_list(value: Any) -> bool:
    return isinstance(value, list) and all(map(is_text, value))


class ObjectSchema:
    """The keys of one kind of JSON object. Matching ignores case, separators and a plural `s`."""

    def __init__(
        self, noun: str, official_keys: Iterable[str], extra_key_severity: Severity, **aliases: str
    ) -> None:
        self._noun = noun
        self._official_keys = frozenset(official_keys)
        self._extra_key_severity = extra_key_severity
        self._keys_by_stem = {_stem_key(key): key for key in self._official_keys} | aliases

    def normalize_keys(self, fields: JsonObject, log: FindingLog) -> JsonObject:
        """`fields` with misspelled keys renamed and unknown keys removed."""
        if self._official_keys.issuperset(fields):
            return fields
        normalized = {key: value for key, value in fields.items() if key in self._official_keys}
        for key, value in fields.items():
            if key in self._official_keys:
                continue
            severity, official = self._extra_key_severity, self._keys_by_stem.get(_stem_key(key))
            if official is None or official in normalized:
                log.add(severity, f"{self._noun} has an extra key", "removed it", key)
            else:
                severity = severity if severity is Severity.CRASH else Severity.MISREAD
                log.add(severity, f"the key {official} is misspelt", "renamed it", key, official)
                normalized[official] = value
        return normalized


def _stem_key(key: str) -> str:
    return re.sub(r"[^a-z]", "", key.lower()).removesuffix("s")

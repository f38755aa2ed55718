"""Detecting non-English abstracts. Uncertain cases count as English."""

from functools import cache
from itertools import batched

from py3langid.langid import MODEL_FILE, LanguageIdentifier

# Species names are classified as Latin, and English jargon as Nigerian Pidgin. "zxx" is
# non-linguistic content, and "und" is a probability below `_MIN_CONFIDENCE`.
_ENGLISH_LABELS = ("en", "pcm", "la", "zxx", "und")
_MIN_CONFIDENCE = 0.5
# Many records hold the same abstract in two or three languages, English among them.
_MIN_ENGLISH_PERCENT = 25
# Excludes words that are frequent in other languages, such as "a", "in", "is", "to" and "was".
_FUNCTION_WORDS = frozenset(
    {"the", "of", "and", "with", "that", "this", "these", "were", "from", "which", "have", "been"}
)
# About half the rate of English prose. Per byte, since Chinese and Japanese have no spaces.
_MIN_FUNCTION_WORDS_PER_BYTE = 0.01
# Windows rather than sentences, since some CORD-19 abstracts have had their periods removed.
_WINDOW_CHARACTERS = 120


def is_non_english(text: str) -> bool:
    # The classifier is slow, so it only gets texts with few English function words.
    match_count = sum(map(_FUNCTION_WORDS.__contains__, text.lower().split()))
    if match_count >= _MIN_FUNCTION_WORDS_PER_BYTE * _count_bytes(text):
        return False
    identifier = _load_identifier()
    if identifier.classify(text)[0] in _ENGLISH_LABELS:
        return False
    windows = map("".join, batched(text, _WINDOW_CHARACTERS, strict=False))
    english_byte_count = sum(
        _count_bytes(window) for window in windows if identifier.classify(window)[0] == "en"
    )
    return 100 * english_byte_count < _MIN_ENGLISH_PERCENT * _count_bytes(text)


def _count_bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


@cache
def _load_identifier() -> LanguageIdentifier:
    """Loaded on first use, since the model is slow to decompress."""
    return LanguageIdentifier.from_model_file(
        MODEL_FILE, norm_probs=True, min_confidence=_MIN_CONFIDENCE
    )

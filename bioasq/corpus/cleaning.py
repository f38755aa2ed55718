"""The searched text of a CORD-19 paper (section 2.2.1 of the Aveiro BioASQ 10 paper)."""

import regex

from bioasq.core.records import Document

# Parentheses are part of a URL only if they are balanced within it, as in The Lancet's DOIs.
_URL = regex.compile(
    r'(?:https?://|ftp://|www\.)(?:[^\s<>()\[\]",;]|\([^\s()]*\))+', regex.IGNORECASE
)
# Common and Inherited include digits, symbols and accents, but also Japanese's long vowel mark.
_OTHER_SCRIPTS = regex.compile(r"[^\p{Latin}\p{Common}\p{Greek}\p{Inherited}]+|\u30fc")
# Greek prose has accents; names such as TCRαβ and ΔΔCt have none.
_GREEK_WORD = regex.compile(r"\p{Greek}{3,}")
_GREEK_ACCENT = regex.compile(r"[\u0386-\u0390\u03aa-\u03b0\u03ca-\u03ce\u1f00-\u1fff]")
_NON_LATIN_RANGE = regex.compile(r"[\u02b0-\u1fff\u2c00-\U0010ffff]")


class Cord19Document(Document, frozen=True):
    """Only `text` is cleaned. The sections stay as released, so snippet offsets are unaffected."""

    @property
    def text(self) -> str:
        return clean_text(super().text)


def clean_text(text: str) -> str:
    """Replace each URL, and each word in a non-Latin script, with a space."""
    # Few abstracts have either, and these checks are much faster than the substitutions.
    if "://" in text or "www." in text.lower():
        text = _URL.sub(" ", text)
    if not text.isascii() and _NON_LATIN_RANGE.search(text):
        text = _OTHER_SCRIPTS.sub(" ", text)
        text = _GREEK_WORD.sub(lambda word: " " if _GREEK_ACCENT.search(word[0]) else word[0], text)
    return text

"""Parsing every edition's variant of the official question files into `GoldQuestion` records."""

import re
import reprlib
from functools import lru_cache
from pathlib import Path
from typing import Any, cast, get_args

import msgspec
from msgspec import Struct

from bioasq.core.errors import InputError, suggest_name
from bioasq.core.files import Source, get_single_member, read_json
from bioasq.core.records import Answer, Feedback, GoldQuestion, QuestionType, Snippet

_PUBMED_URL = re.compile(
    r"(?:https?://)?(?:www\.)?(?:ncbi\.nlm\.nih\.gov/pubmed|pubmed\.ncbi\.nlm\.nih\.gov)"
    r"/([^/?#]+)/?(?:[?#].*)?",
    re.IGNORECASE,
)


class _OfficialSnippet(Struct, rename="camel"):
    document: str | int
    text: str = ""
    begin_section: str = "abstract"
    offset_in_begin_section: int = 0
    offset_in_end_section: int = 0
    golden: bool | None = None


class _JudgedDocument(Struct):
    id: str | int
    golden: bool


class _OfficialQuestion(Struct):
    id: str | int
    body: str
    type: str | None = None
    documents: list[str | int | _JudgedDocument] | None = None
    snippets: list[_OfficialSnippet] | None = None
    exact_answer: str | list[str | list[str]] | None = None
    ideal_answer: str | list[str] | None = None
    answer_ready: bool | None = msgspec.field(default=None, name="answerReady")


@lru_cache
def _fold_key(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def _normalize_keys(fields: Any, official_keys: set[str]) -> Any:
    """Map keys such as `Type` or `begin_section`, which would be ignored, to `official_keys`."""
    if not isinstance(fields, dict) or official_keys.issuperset(fields):
        return fields
    by_folded_key = {_fold_key(key): key for key in official_keys}
    return {by_folded_key.get(_fold_key(key), key): fields[key] for key in fields} | fields


_QUESTION_KEYS = {*_OfficialQuestion.__struct_encode_fields__, "concepts", "triples"}
_SNIPPET_KEYS = {*_OfficialSnippet.__struct_encode_fields__, "endSection"}


@lru_cache(2**12)
def parse_document_id(id_or_url: str | int) -> str:
    """Extract the id from any form of PubMed URL. Other values are returned as stripped strings."""
    text = str(id_or_url).strip()
    return match[1] if (match := _PUBMED_URL.fullmatch(text)) else text


def read_questions(path: Source | str) -> list[GoldQuestion]:
    """Read a test set, golden batch, training file or feedback file: plain, gzipped or zipped."""
    source = get_single_member(Path(path) if isinstance(path, str) else path)
    return parse_questions(read_json(source), str(source))


def parse_questions(content: Any, origin: str) -> list[GoldQuestion]:
    """The questions of an already decoded file; `origin` names the file in errors."""
    entries = content.get("questions") if isinstance(content, dict) else None
    if not isinstance(entries, list) or not entries:
        raise InputError(
            f'{origin}: has no questions. Expected a BioASQ file: {{"questions": [...]}}.'
        )
    questions = []
    for position, entry in enumerate(map(_normalize_entry_keys, entries), 1):
        try:
            _check_list_fields(entry)
            # Encoding rejects lone surrogates, which are valid in JSON but break tokenizers.
            official = msgspec.json.decode(
                msgspec.json.encode(entry), type=_OfficialQuestion, strict=False
            )
            questions.append(_convert_question(official))
        except (ValueError, RecursionError) as error:
            label = entry.get("id", position) if isinstance(entry, dict) else position
            if not (isinstance(label, str) and label.isprintable() and len(label) <= 100):
                label = reprlib.repr(label)
            raise InputError(
                f"{origin}: question {label}: {error}. Check that this is a question file "
                "(a test set, golden batch or training file)."
            ) from None
    return questions


def _normalize_entry_keys(entry: Any) -> Any:
    entry = _normalize_keys(entry, _QUESTION_KEYS)
    if isinstance(entry, dict) and isinstance(snippets := entry.get("snippets"), list):
        return entry | {"snippets": [_normalize_keys(fields, _SNIPPET_KEYS) for fields in snippets]}
    return entry


def _check_list_fields(entry: Any) -> None:
    """Encoding would turn NaN and Infinity into null, which is allowed."""
    for key in ("documents", "snippets") if isinstance(entry, dict) else ():
        if isinstance(entry.get(key), float):
            raise ValueError(f"`{key}` is {entry[key]}, not a list")


def _convert_question(official: _OfficialQuestion) -> GoldQuestion:
    question_type = _parse_question_type(official.type)
    ideal = official.ideal_answer or ()
    doc_ids, snippets = [], []
    labels: list[tuple[str | Snippet, bool]] = []
    for document in official.documents or ():
        if isinstance(document, _JudgedDocument):
            labels.append((parse_document_id(document.id), document.golden))
        else:
            doc_ids.append(parse_document_id(document))
    for snippet in official.snippets or ():
        if snippet.golden is None:
            snippets.append(_convert_snippet(snippet))
        else:
            labels.append((_convert_snippet(snippet), snippet.golden))
    return GoldQuestion(
        id=str(official.id),
        body=official.body,
        type=question_type,
        documents=tuple(dict.fromkeys(doc_ids)),
        snippets=tuple(snippets),
        answer=Answer(
            _parse_exact_answer(official.exact_answer, question_type),
            (ideal,) if isinstance(ideal, str) else tuple(ideal),
        ),
        answer_ready=official.answer_ready,
        feedback=Feedback.from_labels(labels),
    )


def _parse_question_type(raw_type: str | None) -> QuestionType:
    name = re.sub(r"[^a-z]", "", (raw_type or "summary").lower())
    if name not in get_args(QuestionType):
        hint = suggest_name(name[:100], get_args(QuestionType))
        raise ValueError(f"unknown type {reprlib.repr(raw_type)} ({hint})")
    return cast(QuestionType, name)


def _convert_snippet(official: _OfficialSnippet) -> Snippet:
    # Editions 1 and 2 call the abstract "sections.0"; higher numbers are parts of the full text.
    section = official.begin_section.strip().lower()
    return Snippet(
        parse_document_id(official.document),
        "abstract" if section == "sections.0" else section,
        official.offset_in_begin_section,
        official.offset_in_end_section,
        official.text,
    )


def _parse_exact_answer(
    answer: str | list[str | list[str]] | None, question_type: QuestionType
) -> str | tuple[tuple[str, ...], ...] | None:
    if not answer or question_type == "summary":
        return None
    entries = [answer] if isinstance(answer, str) else answer
    synonym_lists = tuple((entry,) if isinstance(entry, str) else tuple(entry) for entry in entries)
    strings = tuple(string for entry in synonym_lists for string in entry)
    if question_type == "yesno":
        return strings[0].strip().lower() if strings else None
    # A flat factoid answer lists the synonyms of its one entity.
    if question_type == "factoid" and all(isinstance(entry, str) for entry in entries):
        return (strings,)
    return synonym_lists

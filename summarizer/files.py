"""Reads clusters from JSON Lines: records of context, documents and target, or MS² reviews."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import jsonlines
from xopen import xopen

from bioasq.core.errors import InputError
from bioasq.core.files import (
    LimitExceededError,
    decode_json,
    get_single_member,
    parse_json,
    read_bytes,
)
from summarizer.clusters import DocumentCluster

# MS²'s longest review, with hundreds of studies, is far below this.
MAX_RECORD_CHARACTERS = 64 * 2**20

_ENCODING = "utf-8-sig"
_CONTEXT_KEYS = ("context", "question", "background")
_DOCUMENTS_KEYS = ("documents", "abstracts", "abstract")
_TARGET_KEYS = ("target", "answer", "summary")
_ID_KEYS = ("id", "review_id", "docid")
# MS² labels an abstract's sentences, and tags populations, interventions and outcomes.
_MS2_CONTEXT_LABELS = ("BACKGROUND", "GOAL")
_MS2_TARGET_LABELS = ("CONCLUSION", "EFFECT")
_MS2_TAG = re.compile(r"</?(?:pop|int|out)>")
_MS2_HEADING = re.compile(
    r"^(?:AUTHORS ?' ?|REVIEWER'S )?(?:CONCLUSIONS?|BACKGROUND|OBJECTIVES?)\b"
)


def read_clusters(path: Path, with_targets: bool = False) -> list[DocumentCluster]:
    """If `with_targets` is true, skip the records that lack a target or documents."""
    clusters = []
    for number, record in enumerate(_iter_records(path), 1):
        try:
            cluster = _parse_cluster(record, default_id=str(number))
        except ValueError as error:
            raise InputError(f"{path}: record {number} {error}.") from None
        except TypeError, LookupError, AttributeError:
            raise InputError(f"{path}: record {number} is not a valid MS² review.") from None
        if not with_targets or (cluster.target and cluster.documents):
            clusters.append(cluster)
    if not clusters:
        fields = "a context, documents and a target" if with_targets else "a context and documents"
        raise InputError(f"{path}: contains no record with {fields}.")
    return clusters


def _iter_records(path: Path) -> Iterator[Any]:
    """Stream JSON Lines, since MS² is gigabytes. An array or an indented object is read at once."""
    source = get_single_member(path)
    try:
        with source.open("rb") as file, xopen(file, threads=0, encoding=_ENCODING) as stream:
            lines = _iter_lines(stream, path)
            head = list(islice(lines, 1))
            if head and (head[0].strip() == "{" or head[0].lstrip().startswith("[")):
                content = parse_json(read_bytes(source).decode(_ENCODING), source)
                yield from content if isinstance(content, list) else [content]
            else:
                yield from jsonlines.Reader(chain(head, lines), loads=decode_json)
    except jsonlines.InvalidLineError as error:
        is_over_limit = isinstance(error.__cause__, LimitExceededError)
        cause = error.__cause__ if is_over_limit else "is not JSON on one line"
        raise InputError(f"{path}: record {error.lineno} {cause}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not in UTF-8. Convert it to UTF-8.") from None
    except InputError:
        raise
    except Exception as error:  # Each of xopen's decompressors raises different exception types.
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read ({cause}).") from None


def _iter_lines(stream: IO[str], path: Path) -> Iterator[str]:
    while line := stream.readline(MAX_RECORD_CHARACTERS + 1):
        if len(line) > MAX_RECORD_CHARACTERS:
            megabytes = MAX_RECORD_CHARACTERS >> 20
            raise InputError(f"{path}: has a line of over {megabytes} MB, the limit.")
        if line.strip():
            yield line


def _parse_cluster(record: Any, default_id: str) -> DocumentCluster:
    if not isinstance(record, dict):
        raise ValueError("is not a JSON object")
    fields = {key.strip().lower(): value for key, value in record.items() if value is not None}

    def get_field(keys: tuple[str, ...], default: str | None = None) -> Any:
        return next((fields[key] for key in keys if key in fields), default)

    raw_id = get_field(_ID_KEYS, default_id)
    # pandas writes 123.0 if a column of ids has a missing value.
    if isinstance(raw_id, float) and raw_id.is_integer():
        raw_id = int(raw_id)
    cluster_id = _parse_text(str(raw_id))
    if "included_studies" in fields:
        return _parse_review(cluster_id, fields)
    context, documents, target = map(get_field, (_CONTEXT_KEYS, _DOCUMENTS_KEYS, _TARGET_KEYS))
    if context is None or not isinstance(documents, list):
        raise ValueError('needs a "context" and a list of "documents"')
    texts = tuple(filter(None, map(_parse_document, documents)))
    return DocumentCluster(cluster_id, _parse_text(context), texts, _parse_text(target))


def _parse_review(review_id: str, fields: Mapping[str, Any]) -> DocumentCluster:
    """Follow MS²'s authors: the background, one report per study, and the conclusions."""

    def join_sentences(labels: tuple[str, ...]) -> str:
        texts = (row[1] for row in fields.get("structured_abstract", ()) if row[0] in labels)
        return _parse_text(" ".join(_MS2_HEADING.sub("", _strip_tags(text)) for text in texts))

    reports = (
        next((report for report in study["references"] if report.get("abstract")), None)
        for study in fields["included_studies"]
    )
    documents = tuple(_strip_tags(_parse_document(report)) for report in reports if report)
    context, target = map(join_sentences, (_MS2_CONTEXT_LABELS, _MS2_TARGET_LABELS))
    return DocumentCluster(review_id, context, documents, target)


def _parse_document(value: Any) -> str:
    if not isinstance(value, dict):
        return _parse_text(value)
    fields = {key.lower(): text for key, text in value.items()}
    if fields.keys().isdisjoint(("title", "abstract", "text")):
        raise ValueError('has a document without a "title", an "abstract" or a "text"')
    title, body = fields.get("title"), fields.get("abstract") or fields.get("text")
    return f"{_parse_text(title)} {_parse_text(body)}".strip()


def _strip_tags(text: str) -> str:
    return _parse_text(_MS2_TAG.sub("", text))


def _parse_text(value: Any) -> str:
    if value is not None and not isinstance(value, str):
        raise ValueError(f"has the value {str(value)[:40]}; expected a string")
    # JSON can encode a lone surrogate, which tokenizers reject.
    return " ".join((value or "").encode(errors="ignore").decode().split())

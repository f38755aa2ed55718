"""TREC runs (`query Q0 document rank score tag`) and qrels (`query 0 document 1`)."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable

from bioasq.core.errors import InputError
from bioasq.core.files import Source
from bioasq.core.questions import parse_document_id
from bioasq.core.records import GoldQuestion
from submissions.format import Response
from submissions.text import read_text

# Two thousand questions, with a thousand documents each.
MAX_LINES = 2_000_000


def format_run(responses: Iterable[Response], tag: str) -> str:
    """Scores decrease strictly with rank, because trec_eval sorts by score and ignores the rank."""
    tag = re.sub(r"\s+", "_", tag) or "run"
    lines = []
    for response in responses:
        doc_ids = dict.fromkeys(response.documents)
        for rank, doc_id in enumerate(doc_ids, 1):
            score = len(doc_ids) + 1 - rank
            lines.append(_format_line(response.question.id, "Q0", doc_id, rank, score, tag))
    return "".join(lines)


def format_qrels(gold: Iterable[GoldQuestion]) -> str:
    return "".join(
        _format_line(question.id, 0, doc_id, 1)
        for question in gold
        for doc_id in question.documents
    )


def _format_line(*fields: object) -> str:
    line = " ".join(map(str, fields))
    if len(line.split()) != len(fields):
        raise InputError(f"question {fields[0]!r}: an id in a TREC file cannot contain a space.")
    return f"{line}\n"


def read_rankings(source: Source) -> dict[str, list[str]]:
    """Each query's document ids by descending score, with ties broken by the rank column."""
    sort_keys: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
    tags = set()
    lines = re.split(r"\r\n?|\n", read_text(source), maxsplit=MAX_LINES)
    if any(lines[MAX_LINES:]):
        raise InputError(f"{source}: has over {MAX_LINES:,} lines, the limit. Split the run.")
    for line_number, line in enumerate(lines, 1):
        # Each of several concatenated files may begin with a byte order mark.
        line = line.removeprefix("\ufeff")
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            query_id, _, raw_id, rank, score, tag = line.split(maxsplit=6)
            sort_key = (-float(score), float(rank))
            if any(map(math.isnan, sort_key)):
                raise ValueError
        except ValueError:
            raise InputError(
                f"{source}: line {line_number} is not a line of a TREC run: {line[:80]!r}. "
                "Expected six whitespace-separated fields: query Q0 document rank score tag."
            ) from None
        doc_id = parse_document_id(raw_id)
        sort_keys[query_id][doc_id] = min(sort_key, sort_keys[query_id].get(doc_id, sort_key))
        tags.add(tag)
    if not sort_keys:
        raise InputError(f"{source}: is empty. Expected a TREC run.")
    if len(tags) > 1:
        raise InputError(
            f"{source}: mixes the runs {sorted(tags)[:3]}. Split it by its last column."
        )
    return {query_id: sorted(keys, key=keys.__getitem__) for query_id, keys in sort_keys.items()}

"""Reading a Phase A run from a submission or a TREC file."""

import re
from pathlib import Path
from typing import NamedTuple

from bioasq.core.errors import InputError
from bioasq.core.files import get_single_member, read_bytes
from bioasq.core.log import logger
from bioasq.core.records import GoldQuestion
from submissions.format import Response, accepts_evidence
from submissions.reader import ROUND_PATTERN, SubmissionFile
from submissions.scoring.checks import require_valid_submission
from submissions.scoring.lookup import GoldLookup
from submissions.text import format_count
from submissions.trec.format import read_rankings
from submissions.validation.evaluation_set import EvaluationSet


class RunFile(NamedTuple):
    """Rankings from a TREC file keep their full depth."""

    path: Path
    evaluation_set: EvaluationSet
    responses: list[Response]


def read_run(path: Path, lookup: GoldLookup) -> RunFile:
    """Read `path` as a submission if it starts like JSON, and otherwise as a TREC run."""
    prefix = read_bytes(get_single_member(path))[:200].lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n")
    return (read_submission_run if prefix.startswith((b"{", b"[")) else read_trec_run)(path, lookup)


def read_submission_run(path: Path, lookup: GoldLookup) -> RunFile:
    file = SubmissionFile.read(path)
    validation = require_valid_submission(file, lookup)
    if not accepts_evidence(validation.track):
        validation = require_valid_submission(file, lookup, "A")
    return RunFile(path, validation.evaluation_set, validation.responses)


def read_trec_run(path: Path, lookup: GoldLookup) -> RunFile:
    rankings = read_rankings(get_single_member(path))
    round = int(match[1]) if (match := ROUND_PATTERN.search(path.name)) else None
    evaluation_set = lookup.find_by_ids(rankings, str(path), round)
    questions = {question.id: question for question in evaluation_set.questions}
    unknown_ids = [question_id for question_id in rankings if question_id not in questions]
    if evaluation_set.test_set and unknown_ids:
        raise InputError(
            f"{path}: has {format_count(len(unknown_ids), 'question')} outside the test set, such "
            f"as {unknown_ids[0]!r}. A submission holds one batch: split the run."
        )
    if not questions:
        logger.warning(f"{path}: no test set was found, so questions without hits may be missing.")
    questions |= {question_id: GoldQuestion(question_id, "") for question_id in unknown_ids}
    if evaluation_set.uses_pmids:
        # A data frame converts an id to 123.0.
        for doc_ids in rankings.values():
            doc_ids[:] = dict.fromkeys(re.sub(r"^(\d+)\.0$", r"\1", doc_id) for doc_id in doc_ids)
    responses = [Response(questions[key], tuple(rankings.get(key, ()))) for key in questions]
    return RunFile(path, evaluation_set, responses)

"""Scoring one submission, question by question."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from bioasq.core.errors import InputError
from bioasq.core.measures.answers import score_factoid, score_list, score_yesno
from bioasq.core.measures.documents import score_documents
from bioasq.core.measures.ranx_metrics import compute_ranx_metric
from bioasq.core.measures.rouge import RougeReferences
from bioasq.core.measures.snippets import LEGACY_ABSTRACT, score_snippets
from bioasq.core.records import Feedback, GoldQuestion
from submissions.format import Response, accepts_answers, accepts_evidence, format_track
from submissions.scoring.feedback import remove_judged_items
from submissions.scoring.measures import MEASURES, ScoreRow
from submissions.validation.evidence import has_legacy_sections
from submissions.validation.findings import FindingLog, ValidationFinding
from submissions.validation.validator import ValidationResult

# A leaderboard compares many answers with the same references.
_get_rouge_references = lru_cache(maxsize=1024)(RougeReferences)


class Scorecard(Struct, frozen=True):
    """`rows[family][question_id]` exists for each question that has gold of that family."""

    pairs: list[tuple[GoldQuestion, Response]]
    rows: dict[str, dict[str, ScoreRow]]
    warnings: list[ValidationFinding]

    def compute_measures(self) -> dict[str, float]:
        """Every official measure whose family has rows."""
        return {
            key: measure.compute(self.rows[measure.family].values())
            for key, measure in MEASURES.items()
            if measure.family in self.rows
        }


def compute_scorecard(validation: ValidationResult) -> Scorecard:
    """`validation` must have no errors."""
    evaluation_set, track = validation.evaluation_set, validation.track
    responses = {response.question.id: response for response in validation.responses}
    log = FindingLog([])
    pairs = [
        (gold, _prepare_response(responses[gold.id], gold, log.bind_question(gold.id)))
        for gold in evaluation_set.gold
        if gold.id in responses
    ]
    # Synergy's answers are optional, and a file without any gets no answer measures.
    scores_answers = accepts_answers(track) and (
        track != "Synergy" or any(response.is_answered for _, response in pairs)
    )
    rows: dict[str, dict[str, ScoreRow]] = defaultdict(dict)
    for gold, response in pairs:
        if accepts_evidence(track) and gold.documents:
            rows["documents"][gold.id] = score_documents(response.documents, gold.documents)
        if accepts_evidence(track) and gold.snippets:
            rows["snippets"][gold.id] = score_snippets(response.snippets, gold.snippets)
        if scores_answers and False not in (gold.answer_ready, response.question.answer_ready):
            for family, row in compute_answer_rows(gold, response):
                rows[family][gold.id] = row
    if not rows:
        raise InputError(
            f"{evaluation_set.gold_file}: has no gold for {format_track(track)} of these "
            "questions. Name the batch's golden file, or the right phase with --phase."
        )
    if evaluation_set.synergy and all(gold.feedback == Feedback() for gold in evaluation_set.gold):
        log.warn("no feedback was found, so judged items stay in the gold; name it with --feedback")
    return Scorecard(pairs, dict(rows), log.findings)


def compute_answer_rows(gold: GoldQuestion, response: Response) -> Iterator[tuple[str, ScoreRow]]:
    """Yield (family, row) for each answer family in which `gold` has an answer."""
    exact = gold.answer.exact
    if isinstance(exact, str):
        yield "yesno", score_yesno(response.yes_or_no, exact)
    elif exact and any(exact):
        score_entries = score_factoid if gold.type == "factoid" else score_list
        yield gold.type, score_entries(response.entries, exact)
    if any(map(str.strip, gold.answer.ideal)):
        references = _get_rouge_references(gold.answer.ideal)
        yield "rouge2", references.score_rouge2(response.ideal)
        yield "rougesu4", references.score_rouge_su4(response.ideal)


def compute_ranx_rows(metric: str, scorecards: Sequence[Scorecard]) -> list[dict[str, ScoreRow]]:
    """For each scorecard, the ranx `metric` of each question that has a documents row."""
    scored_pairs = [
        [pair for pair in scorecard.pairs if pair[0].id in scorecard.rows.get("documents", ())]
        for scorecard in scorecards
    ]
    rankings = [response.documents for pairs in scored_pairs for _, response in pairs]
    relevant_ids = [gold.documents for pairs in scored_pairs for gold, _ in pairs]
    values = iter(compute_ranx_metric(metric, rankings, relevant_ids))
    return [{gold.id: (next(values),) for gold, _ in pairs} for pairs in scored_pairs]


def _prepare_response(response: Response, gold: GoldQuestion, log: FindingLog) -> Response:
    """`response` without judged items. Warns about whatever in it cannot match `gold`."""
    unjudged = remove_judged_items(response, gold.feedback)
    if unjudged != response:
        log.warn("items judged in earlier rounds are left out of the ranking")
    sections = {snippet.section for snippet in response.snippets}
    if "abstract" in sections and has_legacy_sections(gold):
        log.warn(
            f"the gold calls the abstract {LEGACY_ABSTRACT}, and officially only that name matches"
        )
    return unjudged

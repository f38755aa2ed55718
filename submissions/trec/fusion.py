"""Reciprocal rank fusion of runs."""

from collections.abc import Sequence

from bioasq.core.errors import InputError
from bioasq.core.records import MAX_DOCUMENTS, Ranking
from bioasq.search.fusion import fuse_snippets, select_disjoint_snippets
from bioasq.search.rrf import fuse_by_rrf
from submissions.format import Response
from submissions.trec.runs import RunFile


def fuse_responses(runs: Sequence[RunFile], k: float, weights: Sequence[float]) -> list[Response]:
    """Fuse the documents, and the snippets of the fused documents. Answers are dropped."""
    runs_by_id = [{response.question.id: response for response in run.responses} for run in runs]
    evaluation_set = runs[0].evaluation_set
    for run, by_id in zip(runs, runs_by_id, strict=True):
        if run.evaluation_set.name != evaluation_set.name or by_id.keys().isdisjoint(runs_by_id[0]):
            raise InputError(
                f"{runs[0].path} and {run.path} are for different batches. Fuse runs of one batch."
            )
    fused_responses = []
    for question_id in dict.fromkeys(key for by_id in runs_by_id for key in by_id):
        question = next(by_id[question_id] for by_id in runs_by_id if question_id in by_id).question
        responses = [by_id.get(question_id, Response(question)) for by_id in runs_by_id]
        rankings = [Ranking(tuple(dict.fromkeys(response.documents))) for response in responses]
        doc_ids = fuse_by_rrf(rankings, k, weights).ids[:MAX_DOCUMENTS]
        snippets = [
            snippet
            for snippet in fuse_snippets([response.snippets for response in responses], k, weights)
            if snippet.document in doc_ids or evaluation_set.synergy
        ]
        fused_responses.append(Response(question, doc_ids, select_disjoint_snippets(snippets)))
    return fused_responses

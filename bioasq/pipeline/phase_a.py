"""From questions to evidence: retrieve, rerank, fuse, and select snippets.

Dictionaries are keyed by question index, and omit the questions that a budget had no time for.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from bioasq.core.records import MAX_DOCUMENTS, MAX_SNIPPETS, Question, Ranking, Snippet
from bioasq.pipeline.deadline import CACHE_ONLY, UNLIMITED, TimeBudget
from bioasq.pipeline.rank_fusion import fuse_final_ranking, fuse_retrievers
from bioasq.pipeline.steps import check_results, run_step
from bioasq.pipeline.systems import Step, System, build_default_step
from bioasq.search.fusion import fuse_snippets, select_disjoint_snippets
from bioasq.stages.context import Context
from bioasq.stages.protocols import Dependent
from synergy.feedback import remove_judged_snippets


class Evidence(NamedTuple):
    """`depth` is the number of candidates reranked; 0 if the budget allowed no model."""

    documents: tuple[str, ...]
    snippets: tuple[Snippet, ...]
    depth: int


class Candidates(NamedTuple):
    """The input of a stage. `runs` has the result of each step so far, in the system's order."""

    question: Question
    ranking: Ranking = Ranking()
    runs: tuple[Any, ...] = ()

    def truncate(self, depth: int) -> Candidates:
        return self._replace(ranking=self.ranking.top(depth))


type CandidatesByIndex = dict[int, Candidates]


def find_evidence(
    system: System, questions: Sequence[Question], context: Context, budget: TimeBudget = UNLIMITED
) -> list[Evidence]:
    """Up to ten documents and ten snippets for each question."""
    inputs = dict(enumerate(map(Candidates, questions)))
    # A limited budget is spent below, one question at a time.
    first_budget = CACHE_ONLY if budget.is_limited else budget
    candidates = _retrieve(system, inputs, context, first_budget)
    evidence = _rerank_and_select(system, candidates, context, first_budget)
    if pending := {index: item for index, item in inputs.items() if index not in evidence}:
        # Before any model runs, so that no work is left for after the deadline.
        pending_questions = [item.question for item in pending.values()]
        fallbacks = find_evidence(_remove_models(system, context), pending_questions, context)
        evidence |= zip(pending, (item._replace(depth=0) for item in fallbacks), strict=True)
    if pending and budget.remaining_seconds:
        evidence |= _rank_one_by_one(system, pending, context, budget)
    return [evidence[index] for index in inputs]


def rank_documents(
    system: System, questions: Sequence[Question], context: Context
) -> list[Ranking]:
    """All the candidates of each question, in the system's final order."""
    results = run_ranking_stages(system, questions, context)
    return [fuse_final_ranking(system, item.ranking, item.runs) for item in results]


def run_ranking_stages(
    system: System, questions: Sequence[Question], context: Context
) -> list[Candidates]:
    """Each question's fused first stage, and the run of every retriever and reranker."""
    candidates = _retrieve(system, dict(enumerate(map(Candidates, questions))), context, UNLIMITED)
    return list(_run_steps(system.get_steps("rerank"), candidates, context, UNLIMITED).values())


def _rank_one_by_one(
    system: System, inputs: CandidatesByIndex, context: Context, budget: TimeBudget
) -> dict[int, Evidence]:
    """Rerank each question to the depth that the remaining time allows."""
    candidates = _retrieve(system, inputs, context, budget)
    evidence: dict[int, Evidence] = {}
    if counts := {index: len(item.ranking.ids) for index, item in candidates.items()}:
        # Loads the models, so that loading time is not mistaken for their speed.
        warm_up = candidates[max(counts, key=counts.__getitem__)].truncate(1)
        _rerank_and_select(system, {0: warm_up}, context, budget)
    for index, depth in budget.plan_depths(counts):
        selected = {index: candidates[index].truncate(depth)}
        evidence |= _rerank_and_select(system, selected, context, budget)
    return evidence


def _remove_models(system: System, context: Context) -> System:
    retrievers = [
        step
        for step in system.get_steps("retrieve")
        if step.weight and not isinstance(step.stage, Dependent)
    ] or [build_default_step("retrieve", "bm25", context.workspace)]
    selector = build_default_step("snippets", "bm25-sentences", context.workspace)
    return System(system.name, replace(system.settings, rerank={}), (*retrievers, selector))


def _retrieve(
    system: System, inputs: CandidatesByIndex, context: Context, budget: TimeBudget
) -> CandidatesByIndex:
    return {
        index: item._replace(ranking=fuse_retrievers(system, item.runs))
        for index, item in _run_steps(system.get_steps("retrieve"), inputs, context, budget).items()
    }


def _rerank_and_select(
    system: System, candidates: CandidatesByIndex, context: Context, budget: TimeBudget
) -> dict[int, Evidence]:
    reranked = _run_steps(system.get_steps("rerank"), candidates, context, budget)
    ranked = {
        index: Candidates(question, fuse_final_ranking(system, ranking, runs))
        for index, (question, ranking, runs) in reranked.items()
    }
    top_ten = {index: item.truncate(MAX_DOCUMENTS) for index, item in ranked.items()}
    snippets = _select_snippets(system, top_ten, context, budget)
    # Judged sentences can leave a Synergy list short, and there any candidate may be quoted.
    short_lists = {
        index: ranked[index]
        for index, selected in snippets.items()
        if ranked[index].question.feedback.judged_snippets and len(selected) < MAX_SNIPPETS
    }
    snippets = {index: snippets[index] for index in snippets.keys() - short_lists}
    snippets |= _select_snippets(system, short_lists, context, budget)
    return {
        index: Evidence(top_ten[index].ranking.ids, selected, len(candidates[index].ranking.ids))
        for index, selected in snippets.items()
    }


def _select_snippets(
    system: System, ranked: CandidatesByIndex, context: Context, budget: TimeBudget
) -> dict[int, tuple[Snippet, ...]]:
    steps, selected = system.get_steps("snippets"), {}
    inputs = {index: _add_approved_documents(item, context) for index, item in ranked.items()}
    for index, item in _run_steps(steps, inputs, context, budget).items():
        runs = [remove_judged_snippets(run, item.question.feedback) for run in item.runs]
        fused = fuse_snippets(runs, system.settings.rrf_k, [step.weight for step in steps])
        selected[index] = select_disjoint_snippets(fused)
    return selected


def _add_approved_documents(candidates: Candidates, context: Context) -> Candidates:
    """A new snippet counts even from a document that Synergy's experts have approved already."""
    question, ranking, _ = candidates
    approved_ids = question.feedback.relevant_documents
    visible_ids = context.corpus.filter_visible(approved_ids, context.corpus.get_scope(question))
    added_ids = tuple(doc_id for doc_id in approved_ids if doc_id in visible_ids)
    added_scores = (min(ranking.scores, default=0.0),) * len(added_ids)
    return Candidates(question, Ranking(ranking.ids + added_ids, ranking.scores + added_scores))


def _run_steps(
    steps: Sequence[Step], inputs: CandidatesByIndex, context: Context, budget: TimeBudget
) -> CandidatesByIndex:
    """Append each step's result to the `runs` of `inputs`."""

    def get_key(item: Candidates) -> object:
        corpus = context.corpus
        return item.question, item.ranking, corpus.version, corpus.get_scope(item.question)

    for step in steps:
        result_type = list[Snippet] if step.slot == "snippets" else Ranking
        compute = partial(_call_stage, step, context)
        results = run_step(step, inputs, result_type, compute, context, budget, get_key)
        inputs = {
            index: inputs[index]._replace(runs=(*inputs[index].runs, result))
            for index, result in results.items()
        }
    return inputs


def _call_stage(step: Step, context: Context, chunk: list[Candidates]) -> list[Any]:
    questions, rankings = [item.question for item in chunk], [item.ranking for item in chunk]
    if step.slot == "snippets":
        results = step.stage.select(questions, rankings, context)
        check_results(step, results, len(chunk), _is_snippet_list, "a list of Snippets")
        return [
            [replace(item, begin=int(item.begin), end=int(item.end)) for item in snippets]
            for snippets in results
        ]
    if step.slot == "retrieve":
        results = step.stage.retrieve(questions, context)
    else:
        results = step.stage.rerank(questions, rankings, context)
    expected = "a Ranking, of string ids that each have a score,"
    check_results(step, results, len(chunk), _is_ranking, expected)
    return [_filter_ranking(*pair, context) for pair in zip(questions, results, strict=True)]


def _is_snippet_list(result: object) -> bool:
    return isinstance(result, Sequence) and all(isinstance(item, Snippet) for item in result)


def _is_ranking(result: object) -> bool:
    if not (isinstance(result, Ranking) and len(result.ids) == len(result.scores)):
        return False
    return all(isinstance(doc_id, str) for doc_id in result.ids)


def _filter_ranking(question: Question, ranking: Ranking, context: Context) -> Ranking:
    """Drop the documents that are outside the question's edition, or judged already."""
    allowed_ids = context.corpus.filter_visible(ranking.ids, context.corpus.get_scope(question))
    allowed_ids.difference_update(question.feedback.judged_documents)
    scores = dict(zip(map(str, ranking.ids), map(float, ranking.scores), strict=True))
    ids = tuple(doc_id for doc_id in scores if doc_id in allowed_ids)
    return Ranking(ids, tuple(scores[doc_id] for doc_id in ids))

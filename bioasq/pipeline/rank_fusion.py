"""Fusing a system's runs. A `weight` is a run's relative share, so only ratios matter."""

from collections.abc import Sequence
from statistics import fmean

from bioasq.core.records import Ranking
from bioasq.pipeline.systems import System
from bioasq.search.fusion import standardize_scores, sum_scores
from bioasq.search.rrf import fuse_by_rrf


def fuse_retrievers(system: System, rankings: Sequence[Ranking]) -> Ranking:
    """The candidates that the rerankers get, from one ranking for each retriever."""
    weights = [step.weight for step in system.get_steps("retrieve")]
    # Weights that were learned for scores say nothing about which retriever has more recall.
    weights = [1] * len(weights) if _sums_scores(system) else weights
    fused = _fuse_ranks(rankings, weights, system.settings.rrf_k)
    return fused.top(system.settings.depth) if system.settings.depth else fused


def fuse_final_ranking(system: System, candidates: Ranking, runs: Sequence[Ranking]) -> Ranking:
    """`runs` has a ranking for each retriever, and then for each reranker."""
    settings, weights = system.settings, [step.weight for step in system.get_steps("rerank")]
    retrievers = system.get_steps("retrieve")
    retrieved, reranked = runs[: len(retrievers)], runs[len(retrievers) :]
    if _sums_scores(system):
        weights = [settings.first_stage_weight * step.weight for step in retrievers] + weights
        rankings = [*map(standardize_scores, retrieved), *reranked]
        # The calibration: it turns the weighted mean into log-odds, which snippet stages read.
        scale = sum(weights) if settings.fusion_scale == "sum" else settings.fusion_scale
        scale = scale or sum(weight > 0 for weight in weights)
        return _scale_scores(sum_scores(rankings, weights, candidates.ids), scale / sum(weights))
    if settings.first_stage_weight or not reranked:
        reranked, weights = [*reranked, candidates], [*weights, settings.first_stage_weight]
    return _fuse_ranks(reranked, weights, settings.rrf_k)


def _sums_scores(system: System) -> bool:
    return system.settings.fusion == "scores" and bool(system.settings.rerank)


def _fuse_ranks(rankings: Sequence[Ranking], weights: Sequence[float], k: float) -> Ranking:
    if len(rankings) == 1:
        return rankings[0]
    return _scale_scores(fuse_by_rrf(rankings, k, weights), 1 / fmean(weights))


def _scale_scores(ranking: Ranking, factor: float) -> Ranking:
    return Ranking(ranking.ids, tuple(factor * score for score in ranking.scores))

"""Learns the weights of a system's retrievers and rerankers by pairwise logistic regression."""

from collections.abc import Sequence

import numpy as np

from bioasq.core.errors import InputError
from bioasq.core.records import GoldQuestion
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.pipeline.phase_a import run_ranking_stages
from bioasq.pipeline.systems import System, build_system
from bioasq.pipeline.tables import Section, Table
from bioasq.search.fusion import compute_score_gaps, standardize_scores, sum_scores
from bioasq.stages.context import Context
from bioasq.tuning.ranges import TunableSystem
from bioasq.tuning.space import Hyperparameter, ParameterRange, ParameterValues

# Only the top of a ranking is scored, so the weights are fitted there.
_FIT_DEPTH = 30


def create_tunable_fusion(
    name: str, section: Section, table: Table, workspace: WorkspaceDirectory
) -> TunableSystem:
    """The space holds the settings that `learn_fusion` returns. Nothing reads its ranges."""
    system = build_system(name, table, workspace, section)
    if not system.get_steps("rerank"):
        raise InputError(f"--fusion needs a reranker, but system {name} has none. Use --trials.")
    space = [
        Hyperparameter((setting,), ParameterRange(), getattr(system.settings, setting))
        for setting in ("fusion", "fusion_scale", "first_stage_weight")
    ]
    steps = [*system.get_steps("retrieve"), *system.get_steps("rerank")]
    weights = {(step.slot, step.key, "weight"): step.weight for step in steps}
    space += [Hyperparameter(path, ParameterRange(), weight) for path, weight in weights.items()]
    return TunableSystem(name, section, {key: table[key] for key in table if key != "tune"}, space)


def learn_fusion(
    system: System, questions: Sequence[GoldQuestion], context: Context
) -> ParameterValues:
    """Fit the difference of two fused scores to the log-odds that the first document is gold.

    The seeds and variants of a stage share one weight. A stage with a negative coefficient gets
    weight 0, and the others are fitted again.
    """
    from sklearn.linear_model import LogisticRegression

    steps = [*system.get_steps("retrieve"), *system.get_steps("rerank")]
    step_names = [f"{step.slot}.{step.key}.weight" for step in steps]
    weight_names = list(dict.fromkeys(step_names))
    step_to_weight = np.equal.outer(step_names, weight_names).astype(float)
    inputs = [question.to_question() for question in questions]
    retriever_count = len(system.get_steps("retrieve"))
    results = run_ranking_stages(system, inputs, context)
    differences, sample_weights = [], []
    for question, (_, pool, runs) in zip(questions, results, strict=True):
        rankings = [*map(standardize_scores, runs[:retriever_count]), *runs[retriever_count:]]
        standardized = list(map(standardize_scores, rankings))
        top_ids = sum_scores(standardized, [1.0] * len(rankings), pool.ids).ids[:_FIT_DEPTH]
        is_gold = np.array([doc_id in question.documents for doc_id in top_ids], bool)
        if pair_count := is_gold.sum() * (~is_gold).sum():
            gaps = [compute_score_gaps(ranking, top_ids) for ranking in rankings]
            scores = np.array(gaps).T @ step_to_weight
            differences.append((scores[is_gold, None] - scores[~is_gold]).reshape(pair_count, -1))
            # As in MAP, every question has the same weight.
            sample_weights += [1 / pair_count] * pair_count
    if not differences:
        raise InputError(
            f"No question has both gold and other documents among its top {_FIT_DEPTH} candidates, "
            "so no fusion can be learned. Select other questions with --edition or --questions."
        )
    # Each pair occurs in both orders, since a classifier needs two classes.
    features = np.vstack([*differences, *(-difference for difference in differences)])
    labels = np.repeat([1, 0], len(sample_weights))
    model = LogisticRegression(alpha=0.1, fit_intercept=False)
    coefficients = np.ones(len(weight_names))
    while True:
        model.fit(features * (coefficients > 0), labels, sample_weight=sample_weights * 2)
        coefficients = np.round(model.coef_[0], 2)
        if coefficients.min() >= 0:
            break
    # `abs` turns -0.0 into 0.0.
    weights = dict(zip(weight_names, map(abs, coefficients.tolist()), strict=True))
    # The pipeline multiplies the weighted mean by this scale, which gives the fitted sum.
    scale = round(sum(weights[name] for name in step_names), 2)
    retriever_names = [name for name in weight_names if name.startswith("retrieve.")]
    uses_retrievers = any(weights[name] for name in retriever_names)
    if not uses_retrievers:
        # Retrievers may not all have weight 0, so `first_stage_weight` disables their scores.
        weights |= dict.fromkeys(retriever_names, 1.0)
    return weights | {
        "fusion": "scores",
        "fusion_scale": scale,
        "first_stage_weight": float(uses_retrievers),
    }

"""ranx's metrics. Importing ranx takes seconds, and its first use compiles for half a minute."""

import re
import warnings
from collections.abc import Collection, Sequence

from bioasq.core.errors import InputError, suggest_name

_CUTOFF_METRICS = (
    "map", "ndcg", "mrr", "precision", "recall", "f1", "hits", "hit_rate",
    "r-precision", "dcg", "dcg_burges", "ndcg_burges",
)  # fmt: skip
_METRIC = re.compile(rf"(?:{'|'.join(_CUTOFF_METRICS)})(?:@[1-9]\d{{0,5}})?|rbp\.\d+", re.ASCII)


def check_metric(metric: str) -> None:
    """Raise InputError for an unsupported `metric`, without importing ranx."""
    if metric.startswith("bpref"):
        raise InputError("bpref needs documents judged irrelevant, and BioASQ's gold has none.")
    if not _METRIC.fullmatch(metric):
        name = metric.partition("@")[0]
        hint = suggest_name(name, [*_CUTOFF_METRICS, "rbp.95"])
        if name in _CUTOFF_METRICS:
            hint = f"Give the depth as a positive integer, as in {name}@10."
        raise InputError(f"ranx has no metric {metric!r}. {hint}")


def compute_ranx_metric(
    metric: str, rankings: Sequence[Sequence[str]], gold: Sequence[Collection[str]]
) -> list[float]:
    """The value of `metric` for each ranking. No element of `gold` may be empty."""
    check_metric(metric)
    if not rankings:
        return []
    import numpy as np
    from numba.typed import List

    # ranx has invalid escape sequences, which Python reports unless its bytecode is cached.
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        from ranx import evaluate

    # ranx's internal form, rows of (document index, score), avoids building a Qrels and a Run.
    qrels, run = List(), List()
    for ranking, gold_ids in zip(rankings, gold, strict=True):
        indexes = {doc_id: i for i, doc_id in enumerate(dict.fromkeys([*gold_ids, *ranking]))}
        qrels.append(np.array([(index, 1) for index in range(len(set(gold_ids)))], dtype=float))
        rows = [
            (indexes[doc_id], 1 / rank) for rank, doc_id in enumerate(dict.fromkeys(ranking), 1)
        ]
        run.append(np.array(rows, dtype=float).reshape(-1, 2))
    with warnings.catch_warnings():
        # While compiling, numba warns about casts inside ranx.
        warnings.filterwarnings("ignore", message=".*unsafe cast")
        # ranx 0.3.21 fails to return per-query values for a single metric with a cutoff.
        values = evaluate(qrels, run, [metric, metric], return_mean=False)[metric]
    return [float(value) for value in values]

"""Confidence intervals and tests that resample questions. All are seeded.

`values` holds one number per question, and the measure is their mean. For any other measure, such
as macro-F1, it holds one row per question, and `aggregate` maps the column means to the measure.
"""

# Not scipy.stats, which the tests use as the oracle: importing it takes longer than a whole
# leaderboard of five runs, and it draws the resamples again on every call, where these are cached.

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLE_COUNT = 10_000
CONFIDENCE_LEVEL = 0.95

type Aggregator = Callable[..., Any]
type Matrix = NDArray[np.float64]


class Interval(NamedTuple):
    low: float
    high: float


def compute_bootstrap_interval(values: ArrayLike, aggregate: Aggregator = np.asarray) -> Interval:
    """The 95% percentile interval of a measure."""
    return _compute_percentiles(_bootstrap_measure(_to_matrix(values), aggregate))


def compute_paired_interval(
    values: ArrayLike, baseline: ArrayLike, aggregate: Aggregator = np.asarray
) -> Interval:
    """The 95% percentile interval of `values` minus `baseline`, on the same questions."""
    rows, baseline_rows = _to_paired_matrices(values, baseline)
    samples = _bootstrap_measure(rows, aggregate) - _bootstrap_measure(baseline_rows, aggregate)
    return _compute_percentiles(samples)


def compute_paired_p_value(
    values: ArrayLike, baseline: ArrayLike, aggregate: Aggregator = np.asarray
) -> float:
    """The two-sided permutation test that swaps `values` and `baseline` per question."""
    rows, baseline_rows = _to_paired_matrices(values, baseline)
    means, baseline_means = rows.mean(axis=0), baseline_rows.mean(axis=0)
    shifts = _multiply_matrices(_draw_swap_weights(len(rows)), baseline_rows - rows)
    differences = aggregate(*(means + shifts).T) - aggregate(*(baseline_means - shifts).T)
    observed = abs(aggregate(*means) - aggregate(*baseline_means))
    # The tolerance keeps rounding from hiding ties; the added 1 is the observed assignment.
    extreme_count = np.count_nonzero(np.abs(differences) >= observed - 1e-12) + 1
    return float(extreme_count / (RESAMPLE_COUNT + 1))


def apply_holm_correction(p_values: Sequence[float]) -> list[float]:
    """The p-values adjusted for multiple comparisons, in the order of `p_values`."""
    adjusted = [1.0] * len(p_values)
    running_max = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        running_max = max(running_max, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, running_max)
    return adjusted


def _to_matrix(values: ArrayLike) -> Matrix:
    array = np.asarray(values, dtype=np.float64)
    if not array.size:
        raise ValueError("values is empty; expected at least one question to resample")
    return array.reshape(len(array), -1)


def _to_paired_matrices(values: ArrayLike, baseline: ArrayLike) -> tuple[Matrix, Matrix]:
    rows, baseline_rows = _to_matrix(values), _to_matrix(baseline)
    if rows.shape != baseline_rows.shape:
        raise ValueError(f"cannot pair values {rows.shape} with baseline {baseline_rows.shape}")
    return rows, baseline_rows


def _bootstrap_measure(rows: Matrix, aggregate: Aggregator) -> Matrix:
    return aggregate(*_multiply_matrices(_draw_bootstrap_weights(len(rows)), rows).T)


def _multiply_matrices(weights: Matrix, rows: Matrix) -> Matrix:
    """`weights @ rows`, without BLAS: on a busy machine its threads cost more than the product."""
    return np.einsum("sq,cq->sc", weights, np.ascontiguousarray(rows.T))


def _compute_percentiles(samples: Matrix) -> Interval:
    low, high = np.quantile(samples, [(1 - CONFIDENCE_LEVEL) / 2, (1 + CONFIDENCE_LEVEL) / 2])
    return Interval(float(low), float(high))


# Systems are compared one measure at a time, so consecutive calls have the same question count.
@lru_cache(maxsize=2)
def _draw_bootstrap_weights(question_count: int) -> Matrix:
    draws = np.random.default_rng(0).integers(question_count, size=(RESAMPLE_COUNT, question_count))
    counts = np.stack([np.bincount(draw, minlength=question_count) for draw in draws])
    return counts / question_count


@lru_cache(maxsize=2)
def _draw_swap_weights(question_count: int) -> Matrix:
    swaps = np.random.default_rng(0).integers(2, size=(RESAMPLE_COUNT, question_count))
    return swaps / question_count

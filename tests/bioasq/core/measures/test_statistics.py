import numpy as np
import pytest
from pytest import approx
from scipy import stats

from bioasq.core.measures.answers import compute_macro_f1, score_yesno
from bioasq.core.measures.statistics import (
    apply_holm_correction,
    compute_bootstrap_interval,
    compute_paired_interval,
    compute_paired_p_value,
)

RNG = np.random.default_rng(1)
BASELINE = RNG.random(80)


def test_interval_approximates_the_normal_interval():
    expected = stats.norm.interval(0.95, BASELINE.mean(), stats.sem(BASELINE, ddof=0))
    assert compute_bootstrap_interval(BASELINE) == approx(expected, abs=0.003)


def test_intervals_match_scipy_bootstrap():
    values = BASELINE + np.random.default_rng(2).normal(0.05, 0.1, len(BASELINE))
    for interval, samples in [
        (compute_bootstrap_interval(values), values),
        (compute_paired_interval(values, BASELINE), values - BASELINE),
    ]:
        expected = stats.bootstrap((samples,), np.mean, method="percentile", rng=0)
        assert interval == approx(tuple(expected.confidence_interval), abs=0.003)


def test_macro_f1_interval_matches_scipy_bootstrap():
    gold = ["yes"] * 20 + ["no"] * 10
    rows = np.array(
        list(map(score_yesno, ["yes"] * 16 + ["no"] * 11 + ["yes"] * 3, gold, strict=True))
    )
    expected = stats.bootstrap(
        tuple(rows.T.astype(float)),
        lambda *columns, axis: compute_macro_f1(*(column.mean(axis) for column in columns)),
        paired=True,
        method="percentile",
        rng=0,
    )
    interval = compute_bootstrap_interval(rows, compute_macro_f1)
    assert interval == approx(tuple(expected.confidence_interval), abs=0.01)


def test_paired_test_detects_a_gain_within_overlapping_intervals():
    assert (
        compute_bootstrap_interval(BASELINE + 0.01).low < compute_bootstrap_interval(BASELINE).high
    )
    assert compute_paired_interval(BASELINE + 0.01, BASELINE) == approx((0.01, 0.01))
    assert compute_paired_p_value(BASELINE + 0.01, BASELINE) < 0.001


def test_p_value_matches_scipy_exact_permutation_test():
    baseline = BASELINE[:12]
    values = baseline + RNG.normal(0.05, 0.1, 12)
    exact = stats.permutation_test((values - baseline,), np.mean, permutation_type="samples")
    assert compute_paired_p_value(values, baseline) == approx(exact.pvalue, abs=0.015)


def test_macro_f1_is_recomputed_for_each_permutation():
    gold = ["yes"] * 6 + ["no"] * 3
    perfect = [score_yesno(label, label) for label in gold]
    always_yes = [score_yesno("yes", label) for label in gold]
    # They differ on three questions, and two of the eight swaps are as extreme.
    assert compute_paired_p_value(always_yes, perfect, compute_macro_f1) == approx(2 / 8, abs=0.015)
    assert compute_paired_p_value(perfect, perfect, compute_macro_f1) == 1


def test_holm_correction_keeps_the_input_order():
    assert apply_holm_correction([0.04, 0.01, 0.03, 0.9]) == approx([0.09, 0.04, 0.09, 0.9])


def test_unequal_lengths_cannot_be_paired():
    with pytest.raises(ValueError, match="pair"):
        compute_paired_p_value([1, 2], [1])

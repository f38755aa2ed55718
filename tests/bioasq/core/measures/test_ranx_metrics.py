import random

import pytest

from bioasq.core.errors import InputError
from bioasq.core.measures.documents import compute_average_precision
from bioasq.core.measures.ranx_metrics import compute_ranx_metric


def test_official_average_precision_equals_rescaled_ranx_map():
    rng = random.Random(0)
    doc_ids = [str(number) for number in range(40)]
    rankings = [rng.sample(doc_ids, rng.randint(0, 10)) for _ in range(300)]
    gold = [rng.sample(doc_ids, rng.randint(1, 30)) for _ in range(300)]
    ranx_values = compute_ranx_metric("map@10", rankings, gold)
    rescaled = [
        value * len(ids) / min(10, len(ids)) for value, ids in zip(ranx_values, gold, strict=True)
    ]
    assert list(map(compute_average_precision, rankings, gold, strict=False)) == pytest.approx(
        rescaled, abs=1e-12
    )
    assert rescaled != ranx_values


def test_ranx_map_divides_by_the_gold_count():
    gold = [str(number) for number in range(20)]
    assert compute_ranx_metric("map@10", [gold[:10], ["x", "0"]], [gold, ["0"]]) == [0.5, 0.5]


@pytest.mark.parametrize(
    ("name", "hint"),
    [("ndgc@10", "'ndcg'"), ("map@ten", "map@10"), ("map@0", "positive"), ("bpref", "irrelevant")],
)
def test_unsupported_metric_raises_with_a_hint(name, hint):
    with pytest.raises(InputError, match=hint):
        compute_ranx_metric(name, [["a"]], [["a"]])

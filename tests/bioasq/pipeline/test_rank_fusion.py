import pytest

from bioasq import Ranking
from bioasq.pipeline.rank_fusion import fuse_final_ranking
from bioasq.pipeline.systems import load_systems


@pytest.mark.parametrize("weight", [1, 5])
def test_runs_of_weight_zero_do_not_count_towards_the_default_scale(workspace, weight):
    workspace.config_path.write_text(
        f"[systems.mine]\nextends = 'bm25'\nfusion = 'scores'\nrerank.coverage.weight = {weight}"
    )
    (system,) = load_systems(workspace, ["mine"])
    retrieved, reranked = Ranking(("1", "2"), (9.0, 1.0)), Ranking(("2", "1"), (3.0, 1.0))
    fused = fuse_final_ranking(system, retrieved, [retrieved, reranked])
    assert (fused.ids, fused.scores) == (("2", "1"), pytest.approx((0, -2)))

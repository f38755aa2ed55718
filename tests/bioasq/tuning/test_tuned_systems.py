import json

import pytest

from bioasq import InputError
from bioasq.pipeline.tuned_systems import get_tuned_system_path, load_tuned_tables


def write_tuned_system(workspace, version, table):
    path = get_tuned_system_path(workspace, "systems", "tuned")
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({"format": version, "system": table}))


@pytest.mark.parametrize(
    ("version", "table", "expected_scale"),
    [
        (1, {"fusion": "scores"}, "sum"),
        (1, {"fusion": "scores", "fusion_scale": 2.5}, 2.5),
        (1, {"fusion": "rrf"}, None),
        (2, {"fusion": "scores"}, None),
    ],
)
def test_only_score_fusion_of_format_1_gets_a_scale(workspace, version, table, expected_scale):
    write_tuned_system(workspace, version, table)
    assert load_tuned_tables(workspace, "systems")["tuned"].get("fusion_scale") == expected_scale


def test_unknown_format_raises_input_error(workspace):
    write_tuned_system(workspace, 3, {})
    with pytest.raises(InputError, match="not a tuned system of format 1 or 2"):
        load_tuned_tables(workspace, "systems")

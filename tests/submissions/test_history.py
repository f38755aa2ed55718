import json
import os

import pytest

from bioasq import InputError, Workspace


@pytest.fixture
def demo(tmp_path):
    return Workspace.create(tmp_path / "demo", demo=True)


def test_a_rerun_keeps_an_edited_submission_and_its_record(cli, demo):
    (path,) = demo.run(batch=3, system="bm25")
    original, record = path.read_text(), path.with_suffix(".record.json").read_text()
    path.write_text(edited := original.replace('"body": "', '"body": "Edited ', 1))
    demo.run(batch=3, system="bm25")
    demo.run(batch=3, system="bm25")
    assert path.read_text() == original
    history = {file.name: file.read_text() for file in path.parent.glob(".history/*/*")}
    assert history == {"bm25.json": edited, "bm25.record.json": record}
    assert len(list(path.parent.glob(".history/*"))) == 1
    leaderboard = cli("-C", demo.root, "leaderboard", "--json").stdout
    assert ("bm25.json" in leaderboard, ".history" in leaderboard) == (True, False)


def test_out_writes_through_a_link(demo, tmp_path):
    (target := tmp_path / "shared.json").write_text("outdated")
    (link := tmp_path / "upload.json").symlink_to(target)
    demo.run(batch=3, system="bm25", out=link)
    assert link.is_symlink()
    assert len(json.loads(target.read_text())["questions"]) == 8
    assert [file.read_text() for file in tmp_path.glob(".history/*/*")] == ["outdated"]


def test_out_does_not_replace_a_special_file(demo, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(InputError, match="not a regular file"):
        demo.run(batch=3, system="bm25", out=pipe)
    assert pipe.is_fifo()

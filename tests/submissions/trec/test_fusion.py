import pytest

from tests.submissions.samples import (
    make_answers,
    make_snippet,
    make_url,
    read_entries,
    write_entries,
)


@pytest.fixture
def fuser(cli, tmp_path):
    def run_fuse(*arguments):
        result = cli("fuse", *arguments, "--out", tmp_path / "fused.json")
        return read_entries(tmp_path / "fused.json")[0] if result.exit_code == 0 else result

    return run_fuse


def write_run(path, documents, snippets=(), question_id="q"):
    entry = {
        "id": question_id,
        "documents": list(map(make_url, documents)),
        "snippets": list(snippets),
    }
    return write_entries(path, [entry])


def test_consensus_outranks_a_single_top_rank_unless_weighted(fuser, tmp_path):
    files = [write_run(tmp_path / "a", [1, 2]), write_run(tmp_path / "b", [3, 2])]
    assert fuser(*files)["documents"] == [make_url(2), make_url(1), make_url(3)]
    weighted = fuser(*files, "--k", 0, "--weight", 1, "--weight", 3)
    assert weighted["documents"] == [make_url(3), make_url(2), make_url(1)]


def test_trec_run_is_fused_at_full_depth(fuser, tmp_path):
    (tmp_path / "deep").write_text(
        "".join(f"q Q0 {rank} {rank} {-rank} t\n" for rank in range(1, 31))
    )
    fused = fuser(tmp_path / "deep", write_run(tmp_path / "a", [99, 30]))
    assert fused["documents"][0] == make_url(30) and len(fused["documents"]) == 10


def test_overlapping_snippets_are_deduplicated(fuser, tmp_path):
    first = write_run(
        tmp_path / "a", [1], [make_snippet(1, 0, 50), make_snippet(1, 50, 90), make_snippet(8)]
    )
    second = write_run(tmp_path / "b", [1], [make_snippet(1, 50, 90), make_snippet(1, 2, 51)])
    assert fuser(first, second)["snippets"] == [make_snippet(1, 50, 90), make_snippet(1, 0, 50)]


def test_invalid_inputs_are_rejected(fuser, tmp_path):
    first = write_run(tmp_path / "a", [1])
    assert (
        "different batches" in fuser(first, write_run(tmp_path / "b", [1], question_id="z")).stderr
    )
    assert "neither documents" in fuser(first, write_entries(tmp_path / "b", make_answers())).stderr
    assert "never overwritten" in fuser(first, write_run(tmp_path / "fused.json", [2])).stderr
    assert fuser(first).exit_code == fuser(first, first, "--weight", 1).exit_code == 2
    assert fuser(first, first, "--weight", "nan", "--weight", 1).exit_code == 2

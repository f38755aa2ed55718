from pathlib import Path


def test_pruning_frees_the_cache_and_changes_no_result(cli, sample):
    def run_command(*arguments):
        result = cli("-C", sample.root, *arguments)
        assert result.exit_code == 0, result.output
        return result.stdout

    sample.cache.put("revisions", {"a/model": "abc"})
    expected = Path(run_command("run", "--batch=3", "--system=0").strip()).read_bytes()
    assert {"sentences", "int8", "models/"} <= set(run_command("cache").split())
    run_command("cache", "--prune", "sentences")
    assert {"sentences", "int8"} & set(run_command("cache").split()) == {"int8"}
    run_command("cache", "--prune")
    remaining = [path for path in sample.cache.directory.rglob("*") if path.is_file()]
    assert remaining == [sample.cache.get_path("revisions")]
    assert Path(run_command("run", "--batch=3", "--system=0").strip()).read_bytes() == expected


def test_pruning_refuses_an_unknown_kind(cli, sample):
    for kind in ("sentence", "../models"):
        assert cli("-C", sample.root, "cache", "--prune", kind).exit_code == 1
    assert any(sample.models.iterdir())


def test_pruning_keeps_the_users_own_files(cli, workspace):
    workspace.cache.put("pairs", {"key": 1.0})
    names = ["embeddings/x.npy", "int8/model.onnx", "notes.sqlite", "pairs.csv"]
    paths = [workspace.cache.directory / name for name in names]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text("user data")
    assert cli("-C", workspace.root, "cache", "--prune").exit_code == 0
    assert sorted(path for path in workspace.cache.directory.rglob("*") if path.is_file()) == paths

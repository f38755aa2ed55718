import subprocess
import sys

from tests.bioasq.corpus.samples import make_article, make_deletion, make_jsonl, make_xml


def test_the_report_is_all_that_is_printed(workspace):
    content = make_xml(
        make_article(1),
        make_article(2),
        make_article(1, "New."),
        make_article(3, ""),
        make_deletion(2),
    )
    (workspace.data / "a.xml").write_bytes(content)
    (workspace.data / "a.xml.md5").touch()
    # A process of its own, since Java writes past Python's streams.
    command = [sys.executable, "-c", "from bioasq.cli import main; main()", "index", "data"]
    result = subprocess.run(command, cwd=workspace.root, capture_output=True, text=True)
    assert result.stdout.splitlines() == [
        "Files: 1 read, 0 already read, 1 skipped (a.xml.md5)",
        "Records: 4 read, 2 kept, 1 replaced, 0 unchanged, 1 dropped, 1 deleted",
        "  2 kept with a title but no abstract",
        "  1 dropped: no title or abstract",
        "Corpus pubmed: 1 documents",
    ]
    assert [line for line in result.stderr.splitlines() if "Installing" not in line] == []


def test_snapshot_labels_that_hide_documents_get_a_warning(cli, workspace):
    def run_index(name, ids, *options):
        (workspace.data / name).write_bytes(make_jsonl(dict.fromkeys(ids, "fever")))
        return cli("-C", workspace.root, "index", workspace.data / name, *options).stderr

    assert run_index("baseline", "1234", "--snapshot", "2025") == ""
    assert "round1 holds under half" in run_index("update", "5", "--snapshot", "round1")
    assert "2 documents are in no snapshot" in run_index("later", "67")


def test_input_errors_get_one_message(cli, workspace):
    for arguments, message in [
        ([workspace.data / "absent"], "no such file"),
        ([workspace.data], "nothing to index"),
        ([workspace.config_path], "is empty"),
        ([workspace.config_path, "--snapshot", ""], "cannot label"),
    ]:
        result = cli("-C", workspace.root, "index", *arguments)
        assert (result.exit_code, result.stdout) == (1, "")
        assert message in result.stderr

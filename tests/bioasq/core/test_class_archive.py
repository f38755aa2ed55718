import subprocess
import sys
from pathlib import Path

from bioasq.core import java
from tests.bioasq.corpus.samples import index_files, make_jsonl


def test_class_archive_is_created_once_and_corruption_is_ignored(workspace, tmp_path, monkeypatch):
    index_files(workspace, make_jsonl({"1": "gout"}))
    monkeypatch.setenv("JAVA_HOME", str(java.find_java_home()))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    command = [Path(sys.executable).with_name("bioasq"), "-C", workspace.root, "search", "gout"]
    expected = subprocess.check_output(command)
    (archive_path,) = tmp_path.glob("bioasq/*.jsa")
    content = archive_path.read_bytes()
    assert b"io/anserini/search/ScoredDocs" in content
    archive_path.write_bytes(content[: len(content) // 2].ljust(len(content), b"?"))
    assert subprocess.check_output(command) == expected != b""

import gzip
import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bioasq.corpus import download
from tests.bioasq.corpus.samples import make_article, make_xml, read_titles

FIRST, SECOND = "/baseline/pubmed27n0001.xml.gz", "/baseline/pubmed27n0002.xml.gz"
UPDATE = "/updatefiles/pubmed27n0003.xml.gz"


class MirrorHandler(BaseHTTPRequestHandler):
    """Serves `files` as NLM does. Each request for a file first takes one of its `failures`."""

    def do_GET(self):
        files, byte_range = self.server.files, self.headers.get("Range")
        self.server.log.append((self.path, byte_range))
        failure = (self.server.failures.get(self.path) or [None]).pop(0)
        if self.path.endswith("/"):
            names = [name.removeprefix(self.path) for name in files if name.startswith(self.path)]
            content = "".join(f'<a href="{n}">x</a><a href="{n}.md5">x</a>' for n in names).encode()
        elif self.path.endswith(".md5"):
            content = f"MD5(file)= {hashlib.md5(files[self.path[:-4]]).hexdigest()}\n".encode()
        else:
            content = files[self.path].replace(b"\x1f", b"?" if failure == "corrupt" else b"\x1f")
        start = int(byte_range[6:-1]) if byte_range and failure != "ignore range" else 0
        self.send_response(failure if isinstance(failure, int) else 206 if start else 200)
        self.send_header("Content-Length", len(content) - start)
        self.end_headers()
        self.wfile.write(content[start : start + 40 if failure == "truncated" else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(cli, workspace, monkeypatch):
    monkeypatch.setattr(download, "_INITIAL_BACKOFF_SECONDS", 0)
    monkeypatch.setattr(download, "_BLOCK_BYTES", 8)
    server = ThreadingHTTPServer(("127.0.0.1", 0), MirrorHandler)
    names = enumerate([FIRST, SECOND, UPDATE], 1)
    server.files = {
        name: gzip.compress(make_xml(make_article(number, f"Title {number}")))
        for number, name in names
    }
    server.failures, server.log = {}, []
    url = f"http://127.0.0.1:{server.server_port}"
    server.fetch = lambda *options: cli(
        "-C", workspace.root, "fetch", "pubmed", "--url", url, *options
    )
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def get_local_path(workspace, name):
    return workspace.root / "pubmed/2027" / name[1:].replace("updatefiles", "updates")


def test_what_is_fetched_can_be_indexed_and_is_not_fetched_again(cli, workspace, mirror):
    result = mirror.fetch()
    assert "--snapshot 2027" in result.stderr
    assert cli("-C", workspace.root, "index", *result.stdout.split()).exit_code == 0
    assert read_titles(workspace) == {str(number): f"Title {number}" for number in (1, 2, 3)}
    mirror.log.clear()
    assert "0 files fetched, 2 here already" in mirror.fetch().stderr
    assert [path for path, _ in mirror.log] == ["/baseline/", "/updatefiles/"]


@pytest.mark.parametrize(
    ("failures", "ranges"),
    [
        ([503, 429], [None] * 3),
        (["truncated", "truncated"], [None, "bytes=40-", "bytes=80-"]),
        (["truncated", "ignore range"], [None, "bytes=40-"]),
        (["corrupt"], [None] * 2),
    ],
)
def test_failures_are_retried_and_a_truncated_file_resumes(workspace, mirror, failures, ranges):
    mirror.failures[FIRST] = failures
    assert mirror.fetch("--only=baseline").exit_code == 0
    assert get_local_path(workspace, FIRST).read_bytes() == mirror.files[FIRST]
    assert [byte_range for path, byte_range in mirror.log if path == FIRST] == ranges


@pytest.mark.parametrize("failure", ["corrupt", 404, 503])
def test_a_persistent_failure_is_one_error_and_leaves_no_file(workspace, mirror, failure):
    mirror.failures[SECOND] = [failure] * 99
    result = mirror.fetch()
    assert (result.exit_code, result.stderr.count("could not be fetched")) == (1, 1)
    assert (
        get_local_path(workspace, FIRST).exists(),
        get_local_path(workspace, SECOND).exists(),
    ) == (True, False)
    mirror.failures.clear()
    assert "1 files fetched, 1 here already" in mirror.fetch().stderr


def test_a_file_that_was_changed_is_fetched_again(workspace, mirror):
    mirror.fetch()
    get_local_path(workspace, FIRST).write_bytes(b"damaged")
    get_local_path(workspace, f"{SECOND}.md5").touch()
    get_local_path(workspace, SECOND).write_bytes(b"truncated")
    os.utime(get_local_path(workspace, SECOND), (1, 1))
    mirror.fetch()
    assert all(
        get_local_path(workspace, name).read_bytes() == mirror.files[name]
        for name in (FIRST, SECOND)
    )


def test_an_empty_listing_is_an_error(mirror):
    mirror.files.clear()
    assert "lists no PubMed files" in mirror.fetch().stderr

import bz2
import gzip
import lzma
import zipfile

import pytest

from bioasq.core.errors import InputError
from bioasq.corpus import chunking, reading, sources
from tests.bioasq.corpus.samples import (
    make_article,
    make_deletion,
    make_jsonl,
    make_xml,
    read_entries,
)

IDS = [str(number) for number in range(60)]
XML = make_xml(*map(make_article, IDS[:-1]), make_deletion(IDS[-1]))
JSONL = make_jsonl(dict.fromkeys(IDS, "Glimmer fever."))
PARAMETRIZE_FORMATS = pytest.mark.parametrize("content", [XML, JSONL], ids=["xml", "jsonl"])


@pytest.fixture
def id_reader(tmp_path):
    def read_ids(content):
        (tmp_path / "source").write_bytes(content)
        return [entry.id for entry in read_entries(tmp_path / "source")]

    return read_ids


@PARAMETRIZE_FORMATS
@pytest.mark.parametrize(
    "transform",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda content: b"\xef\xbb\xbf\r\n" + content.replace(b"\n", b"\r\n\r\n"),
        bytes.rstrip,
    ],
)
def test_compression_bom_and_line_endings(id_reader, content, transform):
    assert id_reader(transform(content)) == IDS


@PARAMETRIZE_FORMATS
def test_any_chunk_size(id_reader, content, monkeypatch):
    for size in range(50, 700, 13):
        monkeypatch.setattr(chunking, "CHUNK_BYTES", size)
        assert id_reader(content) == IDS


def test_declared_encoding_applies_to_every_chunk(tmp_path, monkeypatch):
    monkeypatch.setattr(chunking, "CHUNK_BYTES", 300)
    text = (
        make_xml(*[make_article(1, "Ménière")] * 5)
        .decode()
        .replace("?>", ' encoding="ISO-8859-1"?>')
    )
    (tmp_path / "source").write_text(text, "latin-1")
    assert [entry.title for entry in read_entries(tmp_path / "source")] == ["Ménière"] * 5


def test_worker_processes_keep_the_order_and_report_errors(id_reader, monkeypatch):
    monkeypatch.setattr(chunking, "CHUNK_BYTES", 500)
    monkeypatch.setattr(reading, "_MIN_PARALLEL_BYTES", 0)
    monkeypatch.setattr(reading, "count_cores", lambda: 2)
    assert id_reader(XML) == IDS
    with pytest.raises(InputError, match="source: line 43 "):
        id_reader(XML.replace(b">40</PMID>", b">40</PMI>"))


def test_xml_truncated_at_any_offset_is_rejected(id_reader, monkeypatch):
    monkeypatch.setattr(chunking, "CHUNK_BYTES", 200)
    content = make_xml(make_article(1), make_article(2)).rstrip()
    for length in range(len(content)):
        with pytest.raises(InputError, match="source: "):
            id_reader(content[:length])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (JSONL.decode().encode("utf-16"), "is encoded in UTF-16"),
        (XML.decode().encode("utf-32"), "is encoded in UTF-16 or UTF-32"),
        (b"<html><body>Not found</body></html>", "unsupported format"),
        (b"pmid,title\n1,T\n", "unsupported format"),
        (b'[{"id": 1, "title": "T"}]', "a JSON array"),
        (b'{\n "questions": []\n}', "line 1 is not a complete JSON object"),
        (JSONL[:-5], "line 60 is not a complete JSON object"),
        (gzip.compress(XML)[:-20], "truncated or corrupt"),
        (gzip.compress(XML)[:10] + b"\xff" * 50, "truncated or corrupt"),
        (lzma.compress(JSONL)[:-20], "truncated or corrupt"),
        (make_xml("<Other/>"), "line 3 has <Other>"),
        (make_xml("<PubmedArticle>" * 300), "depth"),
    ],
    ids=range(13),
)
def test_invalid_files_are_reported(id_reader, content, cause):
    with pytest.raises(InputError, match=f"source: .*{cause}"):
        id_reader(content)


def test_record_size_limit(id_reader):
    with pytest.raises(InputError, match="over 16 MB"):
        id_reader(b'{"id": 1, "title": "' + b"a" * 20 * 2**20)


def test_directories_and_archives(tmp_path):
    for name in ["n10.xml", "n9.xml", "n9.xml.md5", "README.txt", "n9_stats.html", ".DS_Store"]:
        (tmp_path / name).write_bytes(make_xml(make_article(name)))
    with zipfile.ZipFile(tmp_path / "z.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner/a.xml.gz", gzip.compress(make_xml(make_article("zipped"))))
        archive.writestr("README", "About")
    (tmp_path / "loop").symlink_to(tmp_path)
    files, skipped_files = sources.find_sources([tmp_path])
    ids = [entry.id for file in files for entry in read_entries(file)]
    assert ids == ["n9.xml", "n10.xml", "zipped"]
    assert len(skipped_files) == 4

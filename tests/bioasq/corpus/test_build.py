import gzip
import json
import random
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest
from filelock import FileLock

from bioasq import Context, InputError, Question
from bioasq.core import lucene
from bioasq.corpus import reading, shards
from bioasq.corpus.build import add_to_corpus
from bioasq.search.bm25 import Bm25
from tests.bioasq.corpus.samples import (
    index_files,
    make_article,
    make_deletion,
    make_jsonl,
    make_xml,
    open_corpus,
    read_titles,
)


def search_corpus(workspace, text):
    return Bm25().retrieve([Question("q", text)], Context(workspace))[0]


def test_counts_cover_every_record(workspace):
    valid_records = [
        make_article(1, "old"),
        make_article(2),
        make_article(3),
        make_article(1, "new"),
        make_article(2),
    ]
    invalid_records = [make_article(4, " "), make_article("")]
    counts = index_files(
        workspace, make_xml(*valid_records, *invalid_records, make_deletion(3), make_deletion(9))
    ).counts
    assert (counts.read, counts.kept, counts.replaced, counts.unchanged) == (7, 3, 1, 1)
    assert counts.dropped == {"no title or abstract": 1, "no id": 1}
    assert (counts.deleted, counts.not_deleted) == (1, {"not in the corpus": 1})
    assert read_titles(workspace) == {"1": "new", "2": "Glimmer fever."}
    assert search_corpus(workspace, "old").ids == ()


def test_updated_index_scores_equal_a_new_index(workspace):
    other_titles = {f"x{number}": f"fever {'chill ' * number}" for number in range(80)}
    index_files(
        workspace, make_jsonl({"1": "fever rash", "2": "fever cough", "3": "rash", **other_titles})
    )
    index_files(
        workspace,
        make_xml(make_article(1, "cough cough"), make_deletion(3), make_article(4, "rash")),
    )
    updated_ranking = search_corpus(workspace, "fever rash cough")
    workspace.corpora.rename(workspace.root / "earlier")
    index_files(
        workspace, make_jsonl({**other_titles, "4": "rash", "1": "cough cough", "2": "fever cough"})
    )
    assert updated_ranking == search_corpus(workspace, "fever rash cough")
    assert len(updated_ranking.ids) == 83


def test_file_with_only_deletions(workspace):
    index_files(workspace, make_xml(make_article(1), make_article(2)))
    index_files(workspace, make_xml(make_deletion(1)))
    assert search_corpus(workspace, "fever").ids == ("2",)


def test_large_input_uses_several_indexers(workspace, monkeypatch):
    monkeypatch.setattr(lucene, "_BYTES_PER_INDEXER", 1)
    index_files(workspace, make_jsonl({str(number): f"word{number}" for number in range(4500)}))
    assert search_corpus(workspace, "word0 word2000 word4499").ids == ("0", "2000", "4499")


def test_newest_text_is_kept_in_any_read_order(workspace):
    newer_records = [
        make_article(1, "new", version=2),
        make_article(2, "new", revised="2022-01-01"),
    ]
    older_records = [
        make_article(1, "old"),
        make_article(2, "old", revised="2019-01-01"),
        make_deletion(1),
    ]
    counts = index_files(workspace, make_xml(*newer_records, *older_records)).counts
    assert counts.dropped == {"a newer text is stored": 2}
    index_files(workspace, make_jsonl({"3": "new"}), "2023")
    index_files(workspace, make_jsonl({"3": "old"}), "2022")
    assert read_titles(workspace) == {"1": "new", "2": "new", "3": "new"}
    assert open_corpus(workspace).snapshots == {"2023": 1, "2022": 1}


def test_files_are_read_once_per_snapshot(workspace):
    content = make_jsonl({"1": "fever"})
    first, copy, labeled = [
        index_files(workspace, content, label) for label in (None, None, "2022")
    ]
    assert [result.new_file_count for result in (first, copy, labeled)] == [1, 0, 1]
    assert first.manifest.version == copy.manifest.version != labeled.manifest.version
    other_corpus = add_to_corpus(workspace, "other", [workspace.data / "source1"])
    assert other_corpus.manifest.version == first.manifest.version


def test_modified_file_is_read_again_even_if_reverted(workspace):
    versions = set()
    for title in ("one", "other", "one"):
        (workspace.data / "file").write_bytes(make_jsonl({"1": title}))
        versions.add(add_to_corpus(workspace, "pubmed", [workspace.data]).manifest.version)
        assert read_titles(workspace) == {"1": title}
    assert len(versions) == 3


def test_failed_first_build_cannot_be_opened(workspace):
    with pytest.raises(InputError, match=r"does not exist.*bioasq index"):
        open_corpus(workspace)
    with pytest.raises(InputError, match="without documents"):
        index_files(workspace, make_jsonl({"1": ""}))
    with pytest.raises(InputError, match=r"unfinished.*bioasq index"):
        open_corpus(workspace)


def test_failed_update_is_invisible_and_resumes_after_repair(workspace, caplog):
    index_files(workspace, make_xml(make_article(1, "old")))
    (workspace.data / "u1").write_bytes(
        make_xml(*(make_article(pmid, "new") for pmid in range(99)))
    )
    (workspace.data / "u2").write_bytes(make_xml(make_deletion(0)))
    (workspace.data / "u3").write_bytes(make_xml(make_article(2))[:-9])
    with pytest.raises(InputError, match="u3"):
        add_to_corpus(workspace, "pubmed", [workspace.data])
    assert (read_titles(workspace), search_corpus(workspace, "old new").ids) == (
        {"1": "old"},
        ("1",),
    )
    (workspace.data / "u3").write_bytes(make_xml(make_article(2)))
    counts = add_to_corpus(workspace, "pubmed", [workspace.data]).counts
    assert "Resuming after 2 of 3 files" in caplog.text
    assert (counts.read, counts.kept, counts.replaced, counts.deleted) == (100, 98, 2, 1)
    assert len(search_corpus(workspace, "new").ids) == 97


def test_checkpoint_of_other_files_is_discarded(workspace):
    for name, content in {
        "a": make_jsonl({"1": "a"}),
        "b": make_jsonl({"2": "b"}),
        "c": b"{",
    }.items():
        (workspace.root / name).write_bytes(content)
    with pytest.raises(InputError):
        add_to_corpus(workspace, "pubmed", [workspace.root / name for name in "abc"])
    index_files(workspace, make_jsonl({"3": "other"}))
    assert read_titles(workspace) == {"3": "other"}


@pytest.mark.parametrize(
    "crash_function", ["TextWriter.sync", "StagingArea.commit", "texts.filter_current"]
)
def test_resumed_build_equals_an_uninterrupted_build(workspace, crash_function):
    index_files(workspace, make_xml(*(make_article(pmid, "old") for pmid in range(40))))
    shutil.copytree(workspace.corpora / "pubmed", workspace.corpora / "expected")
    for number in range(4):
        records = (
            make_article(30 * number + index, f"new word{number}") for index in range(10, 50)
        )
        (workspace.data / f"u{number}").write_bytes(make_xml(*records, make_deletion(number)))
    script = f"""
import os, bioasq.cli
from bioasq.corpus import shards, texts
from bioasq.corpus.staging import StagingArea
from bioasq.corpus.texts import TextWriter
texts._BATCH_SIZE = shards._SHARD_BYTES = 1
original, calls = {crash_function}, iter(range(2))
{crash_function} = lambda *args: os._exit(9) if next(calls, None) is None else original(*args)
bioasq.cli.main(['index', 'data'])
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=workspace.root).returncode == 9
    assert len(open_corpus(workspace)) == 40
    resumed, expected = (
        add_to_corpus(workspace, name, [workspace.data]) for name in ("pubmed", "expected")
    )
    assert resumed == expected
    questions = [Question("q", "old new word0 word3")]
    assert (
        search_corpus(workspace, questions[0].body)
        == Bm25().retrieve(questions, Context(workspace, "expected"))[0]
    )


def test_worker_processes_and_dictionary_do_not_change_results(workspace, monkeypatch):
    rng = random.Random(0)
    words = [rng.randbytes(4).hex() for _ in range(5000)]
    titles = {str(index): " ".join(rng.choices(words, k=200)) for index in range(4000)}
    for part in range(3):
        (workspace.data / str(part)).write_bytes(make_jsonl(dict([*titles.items()][part::3])))
    add_to_corpus(workspace, "serial", [workspace.data])
    monkeypatch.setattr(shards, "_MIN_PARALLEL_BYTES", 0)
    monkeypatch.setattr(shards, "_SHARD_BYTES", 2**20)
    add_to_corpus(workspace, "pubmed", [workspace.data])
    assert read_titles(workspace, titles) == titles
    expected = Bm25().retrieve([Question("q", titles["7"])], Context(workspace, "serial"))
    assert [search_corpus(workspace, titles["7"])] == expected
    (workspace.corpora / "pubmed/texts.dictionary").unlink()
    with pytest.raises(InputError, match="cannot be read"):
        read_titles(workspace, titles)


def test_file_over_the_worker_limit_is_read_in_chunks(workspace, monkeypatch):
    monkeypatch.setattr(reading, "_MIN_PARALLEL_BYTES", 0)
    monkeypatch.setattr(reading, "_MAX_WORKER_FILE_BYTES", 2000)
    # Parse in this process, since workers would not see the patched limit.
    monkeypatch.setattr(
        reading, "map_in_processes", lambda function, items, *_, **__: map(function, items)
    )
    for number, count in enumerate([1, 50, 1, 1, 1]):
        content = make_xml(*(make_article(100 * number + index) for index in range(count)))
        (workspace.data / f"{number}.xml.gz").write_bytes(gzip.compress(content))
    assert reading._parse_file(workspace.data / "1.xml.gz") is None
    assert add_to_corpus(workspace, "pubmed", [workspace.data]).manifest.documents == 54


@pytest.mark.parametrize("is_corrupt", [False, True])
def test_shards_are_reused_after_a_full_disk_unless_corrupt(workspace, monkeypatch, is_corrupt):
    def raise_disk_full(*_):
        raise lucene.LuceneError("No space left on device")

    (workspace.data / "source").write_bytes(make_xml(make_article(1)))
    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space"):
        patch.setattr(lucene, "update_index", raise_disk_full)
        add_to_corpus(workspace, "pubmed", [workspace.data])
    if is_corrupt:
        next(workspace.corpora.glob("pubmed/*/shards/*/segments_*")).write_text("?")
        with pytest.raises(InputError, match="run `bioasq index` again"):
            add_to_corpus(workspace, "pubmed", [workspace.data])
    else:
        monkeypatch.setattr(lucene, "create_index", raise_disk_full)
    add_to_corpus(workspace, "pubmed", [workspace.data])
    assert search_corpus(workspace, "fever").ids == ("1",)


def test_insufficient_disk_space_is_detected_before_reading(workspace, monkeypatch):
    usage = shutil.disk_usage(workspace.root)._replace(free=10)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(InputError, match="Free disk space"):
        index_files(workspace, make_xml(make_article(1)))
    assert (workspace.corpora / "pubmed/texts.bin").stat().st_size == 0


def test_missing_file_numbers_are_reported_until_indexed(cli, workspace):
    def index_and_search(*numbers):
        for number in numbers:
            (workspace.data / f"pubmed27n{number:04}.xml").write_bytes(
                make_xml(make_article(number))
            )
        commands = ("index", workspace.data), ("search", "fever")
        return [cli("-C", workspace.root, *command).stderr for command in commands]

    assert all(
        "lacks pubmed27n0001, pubmed27n0003 to 0005," in stderr for stderr in index_and_search(2, 6)
    )
    assert index_and_search(1, 3, 4, 5) == ["", ""]


def test_out_of_order_file_does_not_restore_deleted_records(workspace):
    def index_nlm_file(name, snapshot, *elements):
        (path := workspace.data / f"pubmed{name}.xml").write_bytes(make_xml(*elements))
        return add_to_corpus(workspace, "pubmed", [path], snapshot).counts.dropped

    index_nlm_file(
        "27n0002", "2027", make_article(1), make_deletion(2), make_deletion(3), make_deletion(4)
    )
    dropped = index_nlm_file("27n0001", "2027", make_article(2), make_article(3, version=2))
    assert (dropped, set(read_titles(workspace))) == ({"a later file deletes it": 1}, {"1", "3"})
    index_nlm_file("27n0003", "2027", make_article(2))
    index_nlm_file("26n0001", "2026", make_article(4))
    assert set(read_titles(workspace)) == {"1", "2", "3", "4"}


@pytest.mark.parametrize("min_parallel_bytes", [0, 10**9])
def test_truncated_file_keeps_the_progress_on_earlier_files(
    workspace, monkeypatch, caplog, min_parallel_bytes
):
    monkeypatch.setattr(reading, "_MIN_PARALLEL_BYTES", min_parallel_bytes)
    for number in (1, 2, 3):
        (path := workspace.data / f"{number}.xml.gz").write_bytes(
            content := gzip.compress(make_xml(make_article(number)))
        )
    path.write_bytes(content[:-6])
    with pytest.raises(InputError, match=r"3\.xml\.gz: is truncated or corrupt"):
        add_to_corpus(workspace, "pubmed", [workspace.data])
    with pytest.raises(InputError, match="is unfinished"):
        open_corpus(workspace)
    path.write_bytes(content)
    assert add_to_corpus(workspace, "pubmed", [workspace.data]).manifest.documents == 3
    assert "Resuming after 2 of 3 files" in caplog.text


def test_crash_before_the_manifest_is_written_changes_nothing(workspace):
    index_files(workspace, make_xml(make_article(1, "old")))
    (workspace.data / "update").write_bytes(
        make_xml(make_article(1, "new"), make_article(2, "new"))
    )
    script = (
        "import os, bioasq.cli, bioasq.corpus.build as build;"
        "build.write_manifest = lambda *_: os._exit(9); bioasq.cli.main(['index', 'data'])"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=workspace.root).returncode == 9
    assert (read_titles(workspace), search_corpus(workspace, "old new").ids) == (
        {"1": "old"},
        ("1",),
    )
    add_to_corpus(workspace, "pubmed", [workspace.data])
    assert search_corpus(workspace, "new").ids == ("1", "2")
    assert len(list(workspace.corpora.glob("pubmed/generation-*"))) == 1


def test_concurrent_build_waits_for_the_lock(workspace):
    index_files(workspace, make_xml(make_article(1)))
    with ThreadPoolExecutor(1) as executor:
        with FileLock(workspace.corpora / "pubmed/lock"):
            future = executor.submit(index_files, workspace, make_xml(make_article(1)))
            assert not wait([future], timeout=0.3).done
        assert future.result().unchanged_file_count == 1


def test_open_corpus_keeps_its_version_or_raises(workspace):
    index_files(workspace, make_xml(make_article(1, "old")))
    corpus = open_corpus(workspace)
    index_files(workspace, make_xml(make_article(1, "new")))
    assert corpus.documents(["1"])["1"].title == "old"
    with pytest.raises(InputError, match="changed the corpus while it was being read"):
        len(corpus.index)


@pytest.mark.parametrize("name", ["corpus.json", "texts.bin", "records.sqlite", "segments_*"])
def test_corruption_is_reported(workspace, name):
    index_files(workspace, make_xml(make_article(1)))
    (path,) = workspace.corpora.rglob(name)
    path.write_bytes(path.read_bytes()[:20].ljust(path.stat().st_size, b"\xff"))
    with pytest.raises(InputError, match=r"cannot be read.*bioasq index"):
        read_titles(workspace, search_corpus(workspace, "fever").ids)


def test_corrupt_location_never_yields_another_document(workspace):
    index_files(workspace, make_jsonl({"1": "first", "2": "second", "3": "third"}))
    (path,) = workspace.corpora.rglob("records.sqlite")
    with closing(sqlite3.connect(path)) as database, database:
        database.executemany("UPDATE records SET place = ? WHERE id = ?", [(0, "2"), (9, "3")])
    assert read_titles(workspace, "12") == {"1": "first"}
    with pytest.raises(InputError, match=r"cannot be read \(no text at location=9\)"):
        read_titles(workspace, "3")


def test_unknown_format_version_is_rejected(workspace):
    (workspace.corpora / "pubmed").mkdir(parents=True)
    (workspace.corpora / "pubmed/corpus.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="format 99"):
        index_files(workspace, make_xml(make_article(1)))


def test_corpus_name_cannot_be_a_path(workspace):
    with pytest.raises(InputError, match="cannot name a corpus"):
        add_to_corpus(workspace, "../data", [workspace.data])


def test_reading_documents_imports_no_heavy_library(workspace):
    index_files(workspace, make_xml(make_article(1)))
    script = (
        "import sys, pathlib, bioasq.search.bm25; from bioasq import Context;"
        "from bioasq.core.workspace import WorkspaceDirectory;"
        "print(*Context(WorkspaceDirectory(pathlib.Path())).corpus.documents(['1', '2']),"
        " *{'jnius', 'numpy', 'torch', 'lxml'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=workspace.root) == b"1\n"

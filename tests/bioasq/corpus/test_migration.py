"""lucene9.tar.xz holds fictional records in baseline.jsonl, and two corpora that pyserini 1.6 built
from them: `pubmed` is complete, and `unfinished` was interrupted after writing its only shard.
"""

import shutil
import tarfile
from pathlib import Path

import pytest

from bioasq import Context, InputError, Question
from bioasq.core import lucene
from bioasq.corpus.build import add_to_corpus
from bioasq.search.bm25 import Bm25
from tests.bioasq.corpus.samples import make_article, make_deletion, make_xml, open_corpus


@pytest.fixture
def baseline_path(workspace):
    with tarfile.open(Path(__file__).with_name("lucene9.tar.xz")) as archive:
        archive.extractall(workspace.root, filter="data")
    return workspace.root / "baseline.jsonl"


@pytest.fixture
def update_path(workspace):
    path = workspace.root / "update.xml"
    path.write_bytes(
        make_xml(
            make_article(1, "Zorvatin rash"), make_deletion(3), make_article(4, "Dragon fever")
        )
    )
    return path


def search_corpus(workspace, corpus_name):
    return Bm25().retrieve([Question("q", "fever rash")], Context(workspace, corpus_name))[0]


def raise_disk_full(*_):
    raise lucene.LuceneError("No space left on device")


def test_update_migrates_once_and_equals_a_new_index(workspace, baseline_path, update_path, caplog):
    expected = add_to_corpus(workspace, "expected", [baseline_path, update_path])
    migrated = add_to_corpus(workspace, "pubmed", [update_path])
    assert "Migrating" in caplog.text
    assert migrated.manifest.version == expected.manifest.version
    assert search_corpus(workspace, "pubmed") == search_corpus(workspace, "expected")
    caplog.clear()
    update_path.write_bytes(make_xml(make_article(5)))
    add_to_corpus(workspace, "pubmed", [update_path])
    assert "Migrating" not in caplog.text


def test_index_without_new_files_keeps_the_version(workspace, baseline_path):
    expected_version = open_corpus(workspace).version
    assert add_to_corpus(workspace, "pubmed", [baseline_path]).manifest.version == expected_version


def test_interrupted_migration_reuses_shards(workspace, baseline_path, update_path, monkeypatch):
    expected = search_corpus(workspace, "pubmed")
    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space"):
        patch.setattr(lucene, "update_index", raise_disk_full)
        add_to_corpus(workspace, "pubmed", [update_path])
    assert search_corpus(workspace, "pubmed") == expected
    monkeypatch.setattr(lucene, "create_index", raise_disk_full)
    add_to_corpus(workspace, "pubmed", [update_path])
    assert set(search_corpus(workspace, "pubmed").ids) == {"1", "2", "4"}


@pytest.mark.parametrize("has_merged_index", [False, True])
def test_lucene_9_staging_area_resumes(workspace, baseline_path, caplog, has_merged_index):
    index_directory = workspace.corpora / "unfinished/generation-1/lucene"
    if has_merged_index:
        shutil.copytree(workspace.corpora / "pubmed/generation-1/lucene", index_directory)
    add_to_corpus(workspace, "unfinished", [baseline_path])
    assert "Resuming after 1 of 1 files" in caplog.text
    assert not lucene.needs_migration(index_directory)
    assert search_corpus(workspace, "unfinished") == search_corpus(workspace, "pubmed")

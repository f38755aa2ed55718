import csv
import gzip
from itertools import permutations

import pytest

from bioasq.core.errors import InputError
from bioasq.corpus import releases
from bioasq.corpus.build import add_to_corpus
from bioasq.corpus.cord19 import classify_row
from bioasq.corpus.editions import Scope
from bioasq.corpus.entries import DroppedRecord, EndOfRelease, SourceRecord
from tests.bioasq.corpus.samples import (
    ABSTRACT,
    index_files,
    make_metadata_csv,
    make_paper,
    open_corpus,
    read_titles,
)

LONGER_ABSTRACT = f"{ABSTRACT} None of them relapsed."
GERMAN_ABSTRACT = "Die Patienten wurden im Krankenhaus mit Sauerstoff behandelt. " * 3
MERGED_ROW = DroppedRecord("merged with another row of its cord_uid")


def make_record(title, abstract):
    return SourceRecord("a", title, abstract, is_cord19=True)


@pytest.mark.parametrize(
    ("duplicates", "expected"),
    [
        ([("T", ABSTRACT, True), ("U", LONGER_ABSTRACT, True)], make_record("U", LONGER_ABSTRACT)),
        ([("T", ABSTRACT, True), ("U", ABSTRACT, True)], make_record("U", ABSTRACT)),
        (
            [("T", ABSTRACT, True), ("U", GERMAN_ABSTRACT, True), ("", LONGER_ABSTRACT, True)],
            make_record("T", ABSTRACT),
        ),
        ([("T", "", False), ("", ABSTRACT, False), ("", "", True)], make_record("T", ABSTRACT)),
        ([("T", ABSTRACT, False), ("Langer", GERMAN_ABSTRACT, True)], make_record("T", ABSTRACT)),
        ([("T", "", True), ("U", GERMAN_ABSTRACT, False)], DroppedRecord("not English")),
    ],
)
def test_duplicate_rows_merge_into_one_record_in_any_order(tmp_path, duplicates, expected):
    other_row = classify_row("b", "", "", False)
    for permutation in permutations(duplicates):
        batches = [*([classify_row("a", *row), other_row] for row in permutation), [EndOfRelease()]]
        entries = [
            entry
            for batch in releases.merge_release_rows(batches, tmp_path / "rows")
            for entry in batch
        ]
        assert entries[: len(duplicates)] == [MERGED_ROW] * (len(duplicates) - 1) + [expected]
        assert len(entries) == 2 * len(duplicates)


def test_later_release_replaces_a_longer_text(workspace):
    (workspace.data / "2021-12.csv").write_bytes(
        make_metadata_csv(make_paper("1", "Old.", LONGER_ABSTRACT))
    )
    (workspace.data / "2022-01.csv").write_bytes(make_metadata_csv(make_paper("1", "New.")))
    assert add_to_corpus(workspace, "pubmed", [workspace.data]).counts.replaced == 1
    assert read_titles(workspace) == {"1": "New."}
    assert not list(workspace.corpora.rglob("waiting*"))


def test_one_snapshot_per_round(workspace):
    index_files(
        workspace,
        make_metadata_csv(make_paper("1", "New."), make_paper("2", abstract=""), make_paper("3")),
        "round2",
    )
    index_files(workspace, make_metadata_csv(make_paper("1", "Old."), make_paper("2")), "round1")
    assert open_corpus(workspace).filter_visible("123", Scope("round1")) == {"1", "2"}
    assert open_corpus(workspace).filter_visible("123", Scope("round2")) == {"1", "3"}
    assert read_titles(workspace)["1"] == "New."


def test_release_without_usable_rows_reports_the_reasons(workspace):
    with pytest.raises(InputError, match="no id: 2; no PubMed, PMC or arXiv identifier: 1"):
        index_files(
            workspace,
            make_metadata_csv(make_paper(""), make_paper(""), make_paper("1", pubmed_id="")),
        )


def test_real_sample(workspace, real_data):
    path = real_data / "cord19/metadata.csv.gz"
    counts = add_to_corpus(workspace, "pubmed", [path]).counts
    assert (counts.read, counts.kept, counts.dropped["not English"]) == (2998, 1297, 6)
    with gzip.open(path, "rt", encoding="utf-8") as stream:
        rows = {row["cord_uid"]: (row["title"], row["abstract"]) for row in csv.DictReader(stream)}
    documents = open_corpus(workspace).documents(rows).values()
    assert len(documents) == counts.kept == counts.read - counts.dropped.total()
    assert all((document.title, document.abstract) == rows[document.id] for document in documents)

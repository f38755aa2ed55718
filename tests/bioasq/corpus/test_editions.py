from datetime import date

import pytest

from bioasq import InputError, Question, read_questions
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.corpus.editions import Scope, get_cutoff_date
from tests.bioasq.corpus.samples import (
    index_files,
    make_article,
    make_deletion,
    make_jsonl,
    make_xml,
    open_corpus,
    read_entries,
)


def get_visible_ids(workspace, **question_fields):
    corpus = open_corpus(WorkspaceDirectory(workspace.root))
    scope = corpus.get_scope(Question("q", "", **question_fields))
    visible_ids = corpus.filter_visible("123456789", scope)
    assert len(visible_ids) == len(corpus) - corpus.count_hidden(scope)
    return "".join(sorted(visible_ids))


@pytest.fixture
def labeled_workspace(workspace):
    for label, ids in {"2022": "12", "2023": "23", "Round 2": "34", "June": "5"}.items():
        index_files(workspace, make_jsonl(dict.fromkeys(ids, "fever")), label)
    return workspace


def test_edition_or_round_selects_the_snapshot(labeled_workspace):
    assert get_visible_ids(labeled_workspace, edition=10) == "12"
    assert get_visible_ids(labeled_workspace, edition=11) == "23"
    assert get_visible_ids(labeled_workspace, round=2) == "34"
    assert (
        get_visible_ids(labeled_workspace)
        == get_visible_ids(labeled_workspace, round=1)
        == get_visible_ids(labeled_workspace, edition=12)
        == "12345"
    )


def test_workspace_config_overrides_the_snapshot(labeled_workspace):
    labeled_workspace.config_path.write_text(
        '[snapshots]\n11b = "2022"\nround2 = "June"\n12 = "2024"'
    )
    assert (
        get_visible_ids(labeled_workspace, edition=11),
        get_visible_ids(labeled_workspace, round=2),
    ) == ("12", "5")
    with pytest.raises(InputError, match="names '2024' for 12"):
        get_visible_ids(labeled_workspace, edition=12)
    labeled_workspace.config_path.write_text('[snapshots]\n2023 = "2022"')
    with pytest.raises(InputError, match="has the key '2023'"):
        get_visible_ids(labeled_workspace, edition=11)


def test_entry_date_applies_without_a_snapshot(workspace):
    dates = [None, "2014-04-30", "2021-12-31", "2022-01-01"]
    index_files(
        workspace, make_xml(*(make_article(pmid, entered=day) for pmid, day in enumerate(dates, 1)))
    )
    assert [get_visible_ids(workspace, edition=edition) for edition in (1, 2, 10, 11)] == [
        "1",
        "12",
        "123",
        "1234",
    ]
    scopes = [
        open_corpus(workspace).get_scope(Question("q", "", edition=edition)) for edition in (10, 11)
    ]
    assert scopes == [Scope(entered_before=date(2022, 1, 1)), None]


def test_new_edition_allows_for_a_late_baseline(workspace):
    index_files(
        workspace,
        make_xml(make_article(1, entered="2026-01-25"), make_article(2, entered="2026-03-01")),
    )
    assert get_visible_ids(workspace, edition=14) == "1"


def test_unlabeled_updates_do_not_change_a_labeled_baseline(workspace):
    index_files(workspace, make_xml(make_article(1), make_article(2)), "2025")
    counts = index_files(
        workspace, make_xml(make_article(3, entered="2025-02-01"), make_deletion(2))
    ).counts
    assert counts.not_deleted == {"another snapshot holds it": 1}
    assert get_visible_ids(workspace, edition=13) == "12"
    assert get_visible_ids(workspace, edition=14) == get_visible_ids(workspace, round=1) == "123"


def test_deletion_affects_only_its_snapshot(workspace):
    baseline = [make_article(1), make_article(2)]
    index_files(workspace, make_xml(*baseline), "2025")
    index_files(workspace, make_xml(*baseline, make_article(3), make_deletion(2)), "round1")
    assert (get_visible_ids(workspace, edition=13), get_visible_ids(workspace, round=1)) == (
        "12",
        "13",
    )


def test_no_gold_document_entered_after_its_cutoff(real_data):
    """PMIDs are assigned in order, so a real record bounds the dates of all lower ones."""
    paths = [*(real_data / "pubmed-xml").glob("efetch*"), *real_data.glob("pubmed-xml/*n100*")]
    reference_records = [record for path in paths for record in read_entries(path)]
    for edition in range(1, 13):
        batches = (real_data / "golden").glob(f"{edition}B*")
        gold_ids = [
            doc_id
            for path in batches
            for question in read_questions(path)
            for doc_id in question.documents
        ]
        cutoff_date = int(get_cutoff_date(edition).strftime("%Y%m%d"))
        precedes_last_gold = [
            int(record.id) < max(map(int, gold_ids)) for record in reference_records
        ]
        assert precedes_last_gold == [
            record.entry_date < cutoff_date for record in reference_records
        ]

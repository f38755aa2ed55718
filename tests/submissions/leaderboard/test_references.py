import pytest

from bioasq import InputError
from submissions.leaderboard.entries import BoardKey
from submissions.leaderboard.references import PublishedResult, read_references

HEADER = "system,edition,batch,phase,documents_map\n"


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "Best,12,1,A,0.4246",
        HEADER + "Best,12,1,A,4.246E-01",
        "\ufeffBest, 2024\r\n\r\nSystem;Edition;Batch;Documents MAP;\r\n;;;\r\nBest;12b;1;0,4246;",
        "system\tedition\tbatch\tphase\tdocuments_map\tlist_f1\n Best \t12\t1\tphase a\t.4246\t-\n",
    ],
)
def test_spreadsheet_dialects_are_parsed(tmp_path, text):
    (tmp_path / "r.csv").write_bytes(text.encode())
    expected = PublishedResult("Best", BoardKey(12, 1, None, "A"), {"documents_map": 0.4246}, "")
    assert read_references(tmp_path / "r.csv") == [expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Best,12,1", "no header"),
        (HEADER + "Best,12,1,A,42.46", "line 2: documents_map is '42.46'"),
        (HEADER + "Best,12,1,A,0,4246", "under no heading"),
        (HEADER + "Best,12,,A,0.4", "an edition and a batch"),
        (HEADER + "Best,12,1,B,0.4", "not one of Phase B's"),
        ("system,edition,batch,list_f1\nBest,12,1,0.4", "expected A, A. or B"),
    ],
)
def test_invalid_row_raises_with_its_cause(tmp_path, text, message):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_references(tmp_path / "r.csv")


def test_unknown_column_logs_a_warning(tmp_path, caplog):
    (tmp_path / "r.csv").write_text("system,round,snippet_f1,list_f1\nBest,2,0.1,0.2")
    assert read_references(tmp_path / "r.csv")[0].scores == {"list_f1": 0.2}
    assert "Did you mean 'snippets_f1'" in caplog.text

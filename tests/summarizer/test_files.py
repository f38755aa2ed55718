import gzip
import json

import pytest

from bioasq.core.errors import InputError
from summarizer import files
from summarizer.clusters import DocumentCluster
from summarizer.files import read_clusters
from summarizer.metrics import aggregate_scores, compute_rouge_scores

RECORD = {"context": "Why β?", "documents": ["One.", "Two."], "target": "So."}
LINE = json.dumps(RECORD, ensure_ascii=False)
ALIASED = {"Question": "Why β?", "ABSTRACTS": ["One.", {"text": "Two."}, ""], "answer": "So."}


@pytest.mark.parametrize(
    "content",
    [
        f"{LINE}\n{LINE}\n".encode(),
        f"\ufeff\r\n{LINE}\r\n\r\n\ufeff{LINE}".encode(),
        f"{LINE}\r{json.dumps(ALIASED)}\r".encode(),
        gzip.compress(f"{LINE}\n{LINE}".encode(), mtime=0),
        json.dumps([RECORD, RECORD], indent=2).encode(),
        json.dumps([RECORD, RECORD]).encode("utf-8-sig"),
        json.dumps([RECORD | {"id": 1.0}, RECORD | {"id": 2.0}]).encode(),
    ],
)
def test_format_variants_give_the_same_clusters(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    expected = [DocumentCluster(number, "Why β?", ("One.", "Two."), "So.") for number in "12"]
    assert read_clusters(tmp_path / "file") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "contains no record"),
        (f"{LINE}\n{LINE[:20]}".encode(), "record 2 is not JSON"),
        (b"3", "not a JSON object"),
        (b'{"context": "a", "documents": "b"}', 'a list of "documents"'),
        (b'{"context": 3, "documents": []}', "value 3; expected a string"),
        (b'{"context": "a", "documents": [{"body": "b"}]}', "without a"),
        (b'{"context": "a", "documents": ["b"]}', "and a target"),
        (b'{"included_studies": [1]}', "MS² review"),
        (b'{"a":' * 100_000, "nested too deeply"),
        (LINE.encode("utf-16"), "not in UTF-8"),
        (json.dumps([RECORD]).encode("utf-16-le"), "is not .*JSON"),
        (gzip.compress(LINE.encode(), mtime=0)[:-9], "cannot be read"),
        (b" " * 2**21, "the limit"),
    ],
    ids=range(13),
)
def test_invalid_file_is_rejected(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(files, "MAX_RECORD_CHARACTERS", 2**20)
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_clusters(tmp_path / "file", with_targets=True)


def test_real_ms2_review_is_parsed(real_data):
    (review,) = read_clusters(real_data / "ms2/sample.json")
    assert (review.id, len(review.documents)) == ("29843175", 20)
    assert review.context.startswith("Observational and some experimental data suggest")
    assert "To assess whether oral vitamin K" in review.context
    assert review.target.startswith("This systematic review suggests")
    assert review.target.endswith("among Japanese patients")
    assert "<int>" not in str(review)


def test_aggregate_matches_the_paper():
    assert aggregate_scores([0.3183, 0.1044, 0.2219]) == pytest.approx(0.2132, abs=5e-5)


def test_rouge_matches_manual_calculation():
    scores = compute_rouge_scores(["mice bind p53 well"], ["p53 mice binds"])
    expected = [2 * 3 / 7, 2 * 1 / 5, 2 * 2 / 7]
    assert [scores[metric] for metric in ("rouge1", "rouge2", "rougeL")] == pytest.approx(expected)

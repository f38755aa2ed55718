import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioasq import Context, Question
from bioasq.core.text.sentences import split_sentences
from bioasq.corpus.cleaning import Cord19Document, clean_text
from bioasq.search.bm25 import Bm25
from tests.bioasq.corpus.samples import (
    ABSTRACT,
    index_files,
    make_metadata_csv,
    make_paper,
    open_corpus,
)

NOISY_TEXT = f"See https://example.org/quellase (肺炎, грипп). IL-1β rose. {ABSTRACT}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at https://example.org/a?b=1&c=2 today", "at today"),
        ("(WWW.example.org).METHODS: none", "( ).METHODS: none"),
        ("http://example.org/S0140-6736(20)30183-5; NCT01", "; NCT01"),
        ("COVID肺炎19 грипп 폐렴 كورونا コロナー end", "COVID 19 end"),
        ("pneumonia (πνευμονία)", "pneumonia ( )"),
    ],
)
def test_urls_and_other_scripts_are_removed(text, expected):
    assert clean_text(text).split() == expected.split()


def test_scientific_notation_is_kept():
    text = "IL-1β TNF-α TCRαβγδ ΔΔCt 5 µg Å Guillain-Barré e\u0301 Nguyễn ≥ ± ∑ ℝ 𝛼 CO₂ m² 37 ℃"
    assert clean_text(text) == text


@given(st.lists(st.sampled_from(NOISY_TEXT.split()) | st.text(max_size=5)).map(" ".join))
def test_snippet_offsets_refer_to_the_uncleaned_text(text):
    document = Cord19Document("uid", text, text)
    assert not {"肺", "г"} & set(document.text)
    assert "https://example" not in document.text
    snippets = split_sentences(document)
    assert all(snippet.text == text[snippet.begin : snippet.end] for snippet in snippets)


@pytest.mark.parametrize("passage_size", [0, 5])
def test_only_cord19_is_cleaned_and_only_for_searching(workspace, passage_size):
    records = [
        {"id": doc_id, "title": "Glimmer fever.", "abstract": NOISY_TEXT} for doc_id in ("1", "uid")
    ]
    index_files(workspace, "\n".join(map(json.dumps, records)).encode())
    index_files(workspace, make_metadata_csv(make_paper("uid", abstract=NOISY_TEXT)))
    words = ["quellase", "肺炎", "грипп", "1β", "zorbin"]
    stage = Bm25(passage_size=passage_size)
    rankings = stage.retrieve([Question(word, word) for word in words], Context(workspace))
    assert [set(ranking.ids) for ranking in rankings] == [{"1"}] * 3 + [{"1", "uid"}] * 2
    assert open_corpus(workspace).documents(["uid"])["uid"].abstract == NOISY_TEXT

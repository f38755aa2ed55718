import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from bioasq.core.records import Answer, GoldQuestion, Question
from factoid.candidates import build_candidates, find_abbreviations
from factoid.lists import rank_entities, select_entries, tune_cut_off
from factoid.network import compute_span_loss
from factoid.windows import build_windows


def test_spans_are_merged_across_case_and_punctuation():
    first, second = build_candidates([("TP53,", 0.3), ("MDM2", 0.4), ("(tp53", 0.2)], [])
    assert (first.text, first.span_probability, second.text) == ("TP53", 0.5, "MDM2")


def test_enumeration_is_split():
    entities = rank_entities(build_candidates([("fever, the rash (mild) and 1,25-D", 0.9)], []))
    assert {entity.text for entity in entities} == {"fever", "the rash", "1,25-D", "mild"}


def test_abbreviations_and_overlapping_spans_are_one_entity():
    passages = ["We studied multiple sclerosis (MS) and the TP53 gene (exon 4)."]
    assert find_abbreviations(passages) == {("ms",): ("multiple", "sclerosi")}
    spans = [("multiple sclerosis", 0.4), ("MS", 0.3), ("TP53", 0.2), ("TP53 gene", 0.1)]
    entities = rank_entities(build_candidates(spans, passages))
    assert [entity.text for entity in entities] == ["multiple sclerosis", "TP53"]


@given(st.lists(st.tuples(st.text("aB1 ,;()[]-.İ", max_size=120), st.floats(0, 1))))
def test_arbitrary_spans_give_distinct_valid_candidates(spans):
    texts = [candidate.text for candidate in build_candidates(spans, [text for text, _ in spans])]
    assert len({text.lower() for text in texts}) == len(texts)
    assert all(0 < len(text) <= 100 and text == text.strip() for text in texts)


def test_tuned_cut_off_maximizes_f1():
    question = GoldQuestion("q", "List them.", "list", answer=Answer((("a",), ("b",))))
    entities = build_candidates([("a", 0.5), ("b", 0.2), ("c", 0.16)], [])
    cut_off, f1 = tune_cut_off([(question, entities)])
    assert (select_entries(question, entities, cut_off), f1) == (["a", "b"], 1)
    assert select_entries(Question("q", "List three of them"), entities, 0.9) == ["a", "b", "c"]


@pytest.fixture(scope="module", params=["tiny", "deepset/roberta-base-squad2"])
def tokenizer(request, tiny_models):
    name = tiny_models["reader"] if request.param == "tiny" else request.param
    return AutoTokenizer.from_pretrained(name)


@given(st.lists(st.lists(st.sampled_from(["zora", "IL-1β", "(bima)"]), min_size=1, max_size=4)))
def test_spans_respect_word_and_snippet_boundaries(tokenizer, word_lists):
    snippets = [" ".join([*words, "kevo."]) for words in word_lists]
    windows = build_windows("Which?", snippets, tokenizer, 48)
    assert " ".join(window.text for window in windows) == " ".join(snippets)
    for window in windows:
        valid_spans = np.argwhere(window.span_mask)
        assert all("kevo. " not in window.get_span_text(*span) for span in valid_spans)
        matches = np.argwhere(window.match_synonyms(["ZORA", "bim"]))
        expected = ["zora"] * window.text.count("zora")
        assert [window.get_span_text(*span) for span in matches] == expected


def test_gold_entities_are_not_negatives_for_each_other():
    scores = torch.tensor([[1.0, 2.0, 3.0, 4.0]]).log()
    masks = [np.array([[True, True, False, False]]), np.array([[False, False, True, False]])]
    assert compute_span_loss([scores], masks).exp().item() == pytest.approx(7 / 3)

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bioasq.core.questions import parse_questions
from bioasq.core.records import Document, Snippet
from submissions.format import serialize_responses
from submissions.validation.entries import parse_entries
from submissions.validation.evaluation_set import EvaluationSet
from submissions.validation.findings import FindingLog, format_by_cause, format_by_question
from submissions.validation.validator import validate_entries
from tests.submissions import samples
from tests.submissions.samples import make_answers, make_evidence, make_snippet, make_url

QUESTIONS = parse_questions({"questions": samples.make_test_set(samples.make_gold())}, "test set")
EVALUATION_SET = EvaluationSet(tuple(QUESTIONS), edition=12, batch=1)
ERROR, WARNING = True, False


def validate_questions(questions, phase, corpus=None):
    log = FindingLog([])
    entries = parse_entries({"questions": questions}, "run.json", log)
    return validate_entries(entries, log, EVALUATION_SET, phase, corpus)


def serialize_repaired(result):
    return serialize_responses(result.repaired_responses, result.track, False)["questions"]


def test_valid_files_have_no_findings():
    assert (
        validate_questions(make_evidence(), "A").findings
        == validate_questions(make_answers(), "B").findings
        == []
    )


@pytest.mark.parametrize(
    ("key", "value", "is_error", "cause", "expected"),
    [
        ("documents", ["10"], ERROR, "not spelt", [make_url(10)]),
        ("documents", [10], ERROR, "not spelt", [make_url(10)]),
        ("documents", ["PMID: 10"], ERROR, "not spelt", [make_url(10)]),
        ("documents", ["https://pubmed.gov/10"], ERROR, "not spelt", [make_url(10)]),
        ("documents", [make_url(10) + " "], ERROR, "not spelt", [make_url(10)]),
        ("documents", [make_url(10), "https://doi.org/10.1/x"], ERROR, "no PubMed", [make_url(10)]),
        ("documents", [make_url("10.0")], ERROR, "not spelt", [make_url(10)]),
        ("documents", [10.0], ERROR, "not spelt", [make_url(10)]),
        ("documents", [make_url(10), "PMC7"], WARNING, "no PubMed", [make_url(10), "PMC7"]),
        ("documents", [{"id": make_url(10), "score": 2}], ERROR, "an object", [make_url(10)]),
        ("documents", [None, make_url(10)], ERROR, "not a string", [make_url(10)]),
        ("documents", None, ERROR, "not a list", []),
        ("documents", [make_url(10), make_url(10)], WARNING, "repeated", [make_url(10)]),
        ("documents", [make_url(11)], WARNING, "not returned", [make_url(11)]),
        (
            "documents",
            [make_url(10)] * 10 + [make_url(11)],
            ERROR,
            "more than 10",
            [make_url(10), make_url(11)],
        ),
        ("snippets", [make_snippet(10, score=1)], ERROR, "extra key", [make_snippet(10)]),
        ("snippets", [make_snippet(10, section="Abstract")], ERROR, "misspelt", [make_snippet(10)]),
        ("snippets", [make_snippet(10, endSection=None)], ERROR, "misspelt", [make_snippet(10)]),
        ("snippets", [make_snippet(10, endSection="title")], ERROR, "one title or abstract", []),
        (
            "snippets",
            [make_snippet(10, section="sections.0")],
            WARNING,
            "outdated",
            [make_snippet(10)],
        ),
        (
            "snippets",
            [make_snippet(10, offsetInEndSection="10")],
            WARNING,
            "integer",
            [make_snippet(10)],
        ),
        ("snippets", [make_snippet(10, offsetInEndSection=9.5)], ERROR, "32-bit integer", []),
        (
            "snippets",
            [make_snippet(10, offsetInBeginSection=-1)],
            WARNING,
            "negative",
            [make_snippet(10)],
        ),
        (
            "snippets",
            [make_snippet(10, -1, -1)],
            WARNING,
            "both offsets",
            [make_snippet(10, -1, -1)],
        ),
        ("snippets", [make_snippet(10, 9, 3)], ERROR, "ends before", []),
        ("snippets", [{"document": make_url(10), "text": "x"}], ERROR, "has no offset", []),
        ("snippets", [make_snippet(10)] * 2, WARNING, "repeated", [make_snippet(10)]),
        ("exact_answer", "maybe", WARNING, "do not count", None),
        ("exact_answer", [["yes"]], WARNING, "do not count", None),
        ("exact_answer", None, ERROR, "null", None),
        ("exact_answer", ["yes"], ERROR, "crashes", None),
        ("exactAnswer", ["yes"], WARNING, "misspelt", None),
        ("Body", None, WARNING, "misspelt", None),
        ("concepts", [{"name": "a"}], ERROR, "wrong shape", None),
        ("triples", ["a"], ERROR, "wrong shape", None),
        ("confidence", 0.9, WARNING, "extra key", None),
        ("type", None, ERROR, "wrong shape", "yesno"),
    ],
)
def test_phase_a_findings_and_repairs(key, value, is_error, cause, expected):
    questions = make_evidence()
    questions[0][key] = value
    result = validate_questions(questions, "A")
    assert bool(result.errors) == is_error
    assert cause in "\n".join(format_by_cause(result.findings))
    assert serialize_repaired(result)[0].get(key) == expected


@pytest.mark.parametrize(
    ("index", "key", "value", "is_error", "expected"),
    [
        (0, "exact_answer", "Yes.", ERROR, "yes"),
        (0, "exact_answer", "No, it is not", ERROR, "no"),
        (0, "exact_answer", ["NO"], ERROR, "no"),
        (0, "exact_answer", False, ERROR, "no"),
        (0, "exact_answer", "No evidence exists", ERROR, None),
        (0, "exact_answer", "yes/no", ERROR, None),
        (0, "exact_answer", "unknown", ERROR, None),
        (0, "exact_answer", ["yes", "no"], ERROR, None),
        (0, "exact_answer", None, ERROR, None),
        (1, "exact_answer", ["a", "b"], ERROR, [["a"], ["b"]]),
        (1, "exact_answer", "a", ERROR, [["a"]]),
        (1, "exact_answer", [[None], ["a"]], ERROR, [["a"]]),
        (1, "exact_answer", [["a", "b"], []], WARNING, [["a"]]),
        (
            1,
            "exact_answer",
            [[letter] for letter in "abcdef"],
            ERROR,
            [[letter] for letter in "abcde"],
        ),
        (2, "exact_answer", [[" a"], ["A"], [""]], WARNING, [["a"]]),
        (2, "exact_answer", [["a" * 101]], WARNING, [["a" * 100]]),
        (2, "exact_answer", [["a" * 401]], ERROR, [["a" * 100]]),
        (3, "exact_answer", [["a"]], WARNING, None),
        (3, "ideal_answer", "a " * 201, WARNING, "a " * 199 + "a"),
        (3, "ideal_answer", "a " * 351, ERROR, "a " * 199 + "a"),
        (3, "ideal_answer", "a\nb", WARNING, "a b"),
        (3, "ideal_answer", "5\xa0days", WARNING, "5 days"),
        (3, "ideal_answer", ["a"], WARNING, "a"),
        (3, "ideal_answer", ["a", "b"], ERROR, "a"),
        (3, "ideal_answer", None, ERROR, ""),
        (3, "documents", ["1"] * 20, WARNING, None),
        (3, "snippet", "a", WARNING, None),
        (3, "snippets", [{"text": "a"}], WARNING, None),
        (3, "snippets", [{"offsetInBeginSection": None}], ERROR, None),
        (3, "snippets", [make_snippet(1, golden=True)], ERROR, None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_phase_b_findings_and_repairs(index, key, value, is_error, expected):
    questions = make_answers()
    questions[index][key] = value
    result = validate_questions(questions, "B")
    assert result.findings and bool(result.errors) == is_error
    assert serialize_repaired(result)[index].get(key) == expected


def test_misspelled_keys_and_ids_are_corrected():
    questions = make_answers()
    questions[1] = {"ID": " Q2", "exactAnswer": [["a"]], "Ideal Answers": "b"}
    result = validate_questions(questions, "B")
    assert len(result.errors) == 4
    entry = serialize_repaired(result)[1]
    assert (entry["id"], entry["exact_answer"], entry["ideal_answer"]) == ("q2", [["a"]], "b")


def test_errors_are_listed_by_question_and_no_answer_is_added():
    first, second, *_ = make_answers()
    result = validate_questions([second, second, {"id": "q9\x1b"}, {}, first], "B")
    lines = format_by_question(result.findings)
    headings = [line for line in lines if not line.startswith(" ")]
    assert headings == ["Question q2", "The file", r"Question q9\x1b", "Question q3", "Question q4"]
    assert [response.is_answered for response in result.repaired_responses] == [
        True,
        True,
        False,
        False,
    ]


class FakeCorpus:
    def documents(self, ids):
        return {
            doc_id: Document(doc_id, "A title", "x" * 10 + " yy z yy")
            for doc_id in ids
            if doc_id != "40"
        }


def test_corpus_check_moves_offsets_and_removes_nothing():
    questions = make_evidence()
    questions[0]["snippets"] = [
        make_snippet(10, 15, 17, text="yy"),
        make_snippet(10, 0, 5, text="title"),
    ]
    questions[1]["snippets"] = [make_snippet(20, 0, 6, text="absent")]
    questions[2]["snippets"] = [make_snippet(30, 11, 12, text="yy")]
    result = validate_questions(questions, "A", FakeCorpus())
    assert [(error.question_id, bool(error.repair)) for error in result.errors] == [
        ("q1", True),
        ("q1", True),
        ("q2", False),
        ("q4", False),
    ]
    assert result.repaired_responses[0].snippets == (
        Snippet("10", "abstract", 16, 18, "yy"),
        Snippet("10", "title", 2, 7, "title"),
    )
    assert result.repaired_responses[1:] == result.responses[1:]


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just(make_url(1)),
    lambda children: (
        st.lists(children, max_size=12) | st.dictionaries(st.text(), children, max_size=2)
    ),
    max_leaves=12,
)


def iter_slots(value):
    """Every (container, key) in decoded JSON."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from iter_slots(value[key])


@settings(max_examples=300)
@given(st.sampled_from(["A", "B"]), st.data())
def test_repair_of_arbitrary_json_is_valid_and_idempotent(phase, data):
    questions = copy.deepcopy(
        [
            evidence | answers
            for evidence, answers in zip(make_evidence(), make_answers(), strict=True)
        ]
    )
    for _ in range(3):
        slots = list(iter_slots(questions))
        container, key = slots[data.draw(st.integers(0, len(slots) - 1))]
        container[key] = data.draw(json_values)
    repaired_entries = serialize_repaired(validate_questions(questions, phase))
    second_result = validate_questions(repaired_entries, phase)
    assert not second_result.errors
    assert serialize_repaired(second_result) == repaired_entries

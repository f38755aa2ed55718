import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioasq import Answer, Question, Snippet
from bioasq.core.records import GoldQuestion
from bioasq.models.chat.protocol import NoUsableReplyError
from bioasq.stages.llm.prompts import PROMPTS, FewShotIndex, build_user_message
from bioasq.stages.llm.replies import parse_reply


@pytest.mark.parametrize(
    ("text", "answer_type", "exact"),
    [
        ('{"answer": "No."}', "yesno", "no"),
        ("**Yes**", "yesno", "yes"),
        ('Here:\n```json\n{"Answer": "no"}\n```', "yesno", "no"),
        ('<think>{"answer": "yes"}?</think>{"why": "{", "answer": "no"}', "yesno", "no"),
        ('{"answer": ["a", 2, " ", "..."]}', "list", (("a",), ("2",))),
        ('{"answer": "p53"}', "factoid", (("p53",),)),
    ],
)
def test_unambiguous_reply_is_parsed(text, answer_type, exact):
    assert parse_reply(text, answer_type) == Answer(exact)


@pytest.mark.parametrize(
    ("text", "answer_type"),
    [
        ("", "yesno"),
        ("No evidence says yes", "yesno"),
        ('{"answer": "unknown"}', "yesno"),
        ('{"answer": "yes"} or {"answer": "no"}', "yesno"),
        ('<think>so {"answer": "yes"}', "yesno"),
        ('{"answer": ["a", "b', "list"),
        ('{"answer": []}', "list"),
        ('{"answer": [null]}', "factoid"),
        ('{"answer": "..."}', "ideal"),
        ('{"answer":' * 3000, "ideal"),
    ],
)
def test_ambiguous_or_malformed_reply_is_rejected(text, answer_type):
    with pytest.raises(NoUsableReplyError):
        parse_reply(text, answer_type)


@given(st.text(), st.text(st.characters(exclude_characters="{<")))
def test_prose_around_the_json_is_ignored(answer, prose):
    answer = f"a{answer.replace('<', '')}z"
    assert parse_reply(prose + json.dumps({"answer": answer}) + prose, "ideal").ideal == (answer,)


def test_question_is_not_parsed_as_a_template():
    question = Question("q", "$snippets {0}?", snippets=(Snippet("1", "title", 0, 9, "$question"),))
    content = build_user_message(PROMPTS["list"], question, 5)["content"]
    assert "[1] $question\n\nQuestion: $snippets {0}?" in content


def test_the_most_similar_example_comes_last():
    bodies = ["Is aspirin safe?", "Is warfarin effective for stroke?", "Does sleep matter?"]
    index = FewShotIndex([GoldQuestion(body, body) for body in bodies])
    examples = index.find_similar(Question("q", "Is aspirin effective for stroke?"), 2)
    assert [question.body for question in examples] == bodies[:2]

import json

import pytest

from tests.submissions.samples import make_snippet, make_test_set, write_entries


def make_bare_snippet(pmid, begin=0, end=10, **overrides):
    return make_snippet(pmid, begin, end, document=str(pmid), **overrides)


def make_question(question_id, is_ready, **fields):
    return {"id": question_id, "type": "yesno", "body": "Is it?", "answerReady": is_ready} | fields


@pytest.fixture
def scorer(cli, workspace):
    gold = [
        make_question(
            "a",
            True,
            documents=["1", "2", "3"],
            snippets=[make_bare_snippet(1), make_bare_snippet(1, 20, 30)],
        ),
        make_question("b", False, documents=["7"], exact_answer=""),
    ]
    gold[0]["exact_answer"] = "no"
    feedback_by_round = {
        1: [make_question("a", False, documents=[{"id": "1", "golden": True}])],
        2: [
            make_question("a", True, documents=[{"id": "9", "golden": False}]),
            make_question("b", False, documents=[{"id": "7", "golden": True}]),
        ],
        3: [make_question("a", True, documents=[{"id": "2", "golden": True}])],
    }
    feedback_by_round[1][0]["snippets"] = [make_bare_snippet(1, golden=True)]
    for round, feedback in feedback_by_round.items():
        write_entries(workspace.data / f"feedback_accompanying_round_{round}.json", feedback)
        write_entries(workspace.data / f"testset_{round}.json", make_test_set(gold))
    for round in (1, 2):
        write_entries(workspace.data / f"golden_round_{round}.json", gold)

    def run_score(name, *options, answer="no"):
        entries = [
            {"id": "a", "documents": ["9", "2"], "snippets": [make_bare_snippet(1, 20, 30)]},
            {"id": "b", "documents": [], "exact_answer": "yes"},
        ]
        entries[0] |= {"exact_answer": answer} if answer else {}
        path = write_entries(workspace.submissions / name, entries)
        return cli("-C", workspace.root, "score", path, "--json", *options)

    return run_score


def test_judged_items_are_removed_from_gold_and_submission(scorer):
    result = scorer("synergy-round2/4.json")
    scores = json.loads(result.stdout)
    # Gold 2 and 3 remain; document 2 moves up to rank 1; question b has no gold left.
    assert scores["documents_map"] == 1 / 2
    assert scores["snippets_f1"] == 1
    assert "judged in earlier rounds" in result.stderr


def test_earlier_round_ignores_later_feedback(scorer):
    assert json.loads(scorer("x.json", "--round", 1).stdout)["documents_map"] == (1 / 2 / 2 + 0) / 2


def test_unready_questions_are_excluded_from_answer_measures(scorer):
    assert json.loads(scorer("round2.json").stdout)["yesno_accuracy"] == 1


def test_file_without_answers_gets_no_answer_measures(scorer):
    assert "yesno_accuracy" not in json.loads(scorer("round2.json", answer=None).stdout)


def test_ambiguous_round_is_an_error(scorer):
    assert "give --round" in scorer("x.json").stderr
    assert "no golden file for Synergy round 3" in scorer("round3.json").stderr


def test_feedback_is_found_next_to_explicit_gold(cli, scorer, workspace):
    expected = scorer("round2.json").stdout
    gold = workspace.data / "golden_round_2.json"
    path = workspace.submissions / "round2.json"
    assert cli("score", path, "--gold", gold, "--json").stdout == expected
    moved_gold = gold.rename(workspace.root / "gold.json")
    assert "no feedback was found" in cli("score", path, "--gold", moved_gold).stderr

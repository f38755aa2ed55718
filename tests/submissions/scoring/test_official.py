"""Comparison with the official evaluator's recorded output."""

import json

import pytest

from bioasq.core.files import read_json
from bioasq.core.questions import read_questions
from submissions.format import Response
from submissions.writer import write_submission
from tests.submissions.samples import write_entries

REFUSED_FILES = {
    "11b_phaseB_batch1_IISR-2.json": "flat list",
    "12b_phaseA_batch1_mibi.json": "not spelt as http://",
    "12b_phaseA_batch2_mibi.json": "beginSection is misspelt",
}
# By line index in scorer-cases.jsonl. All other cases are valid submissions.
REFUSED_CASES = {
    2: "more than 10 documents",
    4: "question is missing",
    8: "not spelt as",
    9: "not spelt as",
    10: "question is missing",
    16: "section is misspelt",
    17: "not spelt as",
    23: "more than 10 snippets",
    24: "extra key",
    26: "ends before it begins",
    31: "not exactly",
    33: "not exactly",
    34: "neither exact_answer nor ideal_answer",
    35: "not exactly",
    36: "question is missing",
    37: "not exactly",
    42: "more than 5 factoid",
    45: "flat list",
    50: "is null",
    55: "more than 100 list",
}
FEEDBACK_AS_GOLD_INDEX, FLAT_GOLD_INDEX = 30, 44


@pytest.fixture
def real_workspace(workspace, real_data):
    for name in ("golden", "testsets", "synergy"):
        (workspace.data / name).symlink_to(real_data / name)
    return workspace


def test_real_submissions_match_the_official_scores(cli, real_data, real_workspace, tmp_path):
    def run_cli(*arguments):
        return cli("-C", real_workspace.root, *arguments)

    cases = read_json(real_data / "submissions" / "official-scores.json")
    assert len(cases) == 8
    for name, case in cases.items():
        # The file name reveals neither batch nor phase.
        path = tmp_path / "file.json"
        path.write_bytes((real_data / "submissions" / name).read_bytes())
        result = run_cli("score", path, "--json")
        if name in REFUSED_FILES:
            assert (result.exit_code, result.stdout) == (1, "")
            assert REFUSED_FILES[name] in result.stderr
            assert (
                run_cli("validate", path, "--fix", "--out", tmp_path / "fixed.json").exit_code == 0
            )
            scores = json.loads(run_cli("score", tmp_path / "fixed.json", "--json").stdout)
            assert scores["documents_map" if case["phase"] == "A" else "factoid_mrr"] > 0.1
        else:
            scores = json.loads(result.stdout)
            official_scores = {key: scores[key] for key in case["official"]}
            assert official_scores == pytest.approx(case["official"], abs=1e-9), name
            assert f"Phase {case['phase']} against" in result.stderr
            assert case["gold"] in result.stderr


def test_rouge_matches_the_published_score(cli, real_data):
    path = real_data / "submissions" / "11b_phaseB_batch3_IISR-2.json"
    result = cli("score", path, "--gold", real_data / "golden" / "11B3_golden.json", "--json")
    assert json.loads(result.stdout)["rouge2_f1"] == pytest.approx(0.331, abs=0.0005)


@pytest.mark.parametrize("case_index", range(56))
def test_scorer_case_matches_the_official_evaluator(cli, real_data, tmp_path, case_index):
    case = json.loads((real_data / "scorer-cases.jsonl").read_text().splitlines()[case_index])
    path = write_entries(tmp_path / "run.json", case["submission"])
    gold, fixed_path = write_entries(tmp_path / "gold.json", case["gold"]), tmp_path / "fixed.json"
    result = cli("score", path, "--gold", gold, "--json")
    if case_index == FEEDBACK_AS_GOLD_INDEX:
        assert result.exit_code == 1 and "is Synergy feedback" in result.stderr
    elif case_index == FLAT_GOLD_INDEX:
        assert json.loads(result.stdout)["factoid_mrr"] == 1
    elif case_index in REFUSED_CASES:
        assert (result.exit_code, result.stdout) == (1, "")
        assert REFUSED_CASES[case_index] in result.stderr
        assert (
            cli("validate", path, "--questions", gold, "--fix", "--out", fixed_path).exit_code == 0
        )
        assert cli("score", fixed_path, "--gold", gold).exit_code == 0
    else:
        scores = json.loads(result.stdout)
        assert {key: scores[key] for key in case["official"]} == pytest.approx(
            case["official"], abs=1e-9
        )


@pytest.mark.parametrize("name", ["2B1_golden.json.gz", "5B1_golden.json.gz", "12B3_golden.json"])
def test_gold_of_every_edition_format_scores_one_against_itself(
    cli, real_data, real_workspace, tmp_path, name
):
    questions = read_questions(real_data / "golden" / name)
    responses = [
        Response(question, question.documents[:10], answer=question.answer)
        for question in questions
    ]
    write_submission(tmp_path / "a.json", responses, "A")
    result = cli("-C", real_workspace.root, "score", tmp_path / "a.json", "--json")
    assert json.loads(result.stdout)["documents_map"] == 1


def test_real_synergy_gold_scores_one_against_itself(cli, real_data, real_workspace, tmp_path):
    """Placeholders for unready questions, and judged documents, do not lower the scores."""
    questions = read_json(real_data / "synergy" / "golden_round_1.json")["questions"]
    feedback = read_questions(real_data / "synergy" / "feedback_accompanying_round_1.json")
    judged_ids = {
        question.id: {
            *question.feedback.relevant_documents,
            *question.feedback.irrelevant_documents,
        }
        for question in feedback
    }
    entries = [
        {
            "id": question["id"],
            "documents": [
                doc_id
                for doc_id in question["documents"]
                if doc_id not in judged_ids[question["id"]]
            ][:10],
        }
        | (
            {"exact_answer": question["exact_answer"] or "yes"}
            if question["type"] == "yesno"
            else {}
        )
        for question in questions
    ]
    path = write_entries(tmp_path / "round1.json", entries)
    scores = json.loads(cli("-C", real_workspace.root, "score", path, "--json").stdout)
    assert (scores["documents_map"], scores["yesno_accuracy"]) == (1, 1)

"""A small model-written batch, and builders of submissions for it."""

import json

from submissions.format import PUBMED_URL


def make_url(pmid):
    return f"{PUBMED_URL}{pmid}"


def make_snippet(pmid, begin=0, end=10, section="abstract", **overrides):
    return {
        "document": make_url(pmid),
        "text": "x" * (end - begin),
        "beginSection": section,
        "endSection": section,
        "offsetInBeginSection": begin,
        "offsetInEndSection": end,
    } | overrides


def write_entries(path, questions):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"questions": questions}))
    return path


def read_entries(path):
    return json.loads(path.read_text())["questions"]


def make_gold(prefix="q"):
    questions = [
        ("yesno", "Is insulin a hormone?", "yes", "Yes, insulin is a peptide hormone."),
        ("factoid", "Which organ makes insulin?", [["pancreas"]], "The pancreas makes insulin."),
        ("list", "List two thyroid hormones.", [["T3"], ["T4", "thyroxine"]], "T3 and T4 are two."),
        ("summary", "What is glucagon?", None, "Glucagon raises blood glucose."),
    ]
    return [
        {
            "id": f"{prefix}{number}",
            "type": question_type,
            "body": body,
            "documents": [make_url(10 * number), make_url(10 * number + 1)],
            "snippets": [make_snippet(10 * number)],
            "ideal_answer": [ideal],
        }
        | ({"exact_answer": exact} if exact else {})
        for number, (question_type, body, exact, ideal) in enumerate(questions, 1)
    ]


def make_test_set(questions):
    """`questions` without their gold."""
    keys = ("id", "type", "body", "answerReady")
    return [{key: question[key] for key in keys if key in question} for question in questions]


def make_evidence(rank=1, prefix="q"):
    """Returns one of each question's two gold documents at `rank`: MAP is 0.5 / rank."""
    return [
        {
            "id": f"{prefix}{number}",
            "documents": [*map(make_url, range(900, 899 + rank)), make_url(10 * number)],
            "snippets": [make_snippet(10 * number)],
        }
        for number in range(1, 5)
    ]


def make_answers():
    """Correct except for one of the list's two entries."""
    return [
        {"id": "q1", "exact_answer": "yes", "ideal_answer": "Yes, insulin is a peptide hormone."},
        {"id": "q2", "exact_answer": [["Pancreas"]], "ideal_answer": "The pancreas makes insulin."},
        {
            "id": "q3",
            "exact_answer": [["thyroxine"], ["TSH"]],
            "ideal_answer": "T3 and T4 are two.",
        },
        {"id": "q4", "ideal_answer": "Glucagon raises blood glucose."},
    ]


def add_batch(workspace, batch=1, questions=None):
    questions = questions or make_gold()
    write_entries(workspace.data / f"BioASQ-task12bPhaseA-testset{batch}", make_test_set(questions))
    return write_entries(workspace.data / f"12B{batch}_golden.json", questions)

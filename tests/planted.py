"""Synthetic questions whose answers follow from their snippets by rules a tiny model can learn."""

import json
import random

NAMES = [f"{first}{second}" for first in ("zor", "bim", "tal", "kev") for second in "aeiou"]
TYPES = ("yesno", "factoid", "list", "summary")


def generate_question(question_id, question_type, rng):
    drug, disease, gene, second_gene, distractor = rng.sample(NAMES, 5)
    label = rng.choice(["yes", "yes", "no"])
    body, fact, exact = {
        "yesno": (
            f"Is {drug} effective for {disease}?",
            f"{drug} {'cured' if label == 'yes' else 'failed against'} {disease} in patients.",
            label,
        ),
        "factoid": (
            f"Which gene causes {disease}?",
            f"{disease} is caused by {gene} alone.",
            [[gene]],
        ),
        "list": (
            f"List the targets of {drug}.",
            f"{drug} binds {gene} and {second_gene} in cells.",
            [[gene], [second_gene]],
        ),
        "summary": (f"Describe {drug}.", f"{drug} is a remedy for {disease}.", None),
    }[question_type]
    fact = fact.capitalize()
    filler = f"Again, {fact}" if question_type == "yesno" else f"We review {distractor} with care."
    texts = [fact, filler]
    rng.shuffle(texts)
    snippets = [
        {"document": "1", "text": text, "offsetInBeginSection": 0, "offsetInEndSection": len(text)}
        for text in texts
    ]
    entry = {
        "id": question_id,
        "type": question_type,
        "body": body,
        "documents": ["1"],
        "snippets": snippets,
    }
    return entry | {"ideal_answer": [fact]} | ({"exact_answer": exact} if exact else {})


def generate_questions(count, prefix="train"):
    rng = random.Random(prefix)
    return [generate_question(f"{prefix}-{index}", TYPES[index % 4], rng) for index in range(count)]


def write_data_files(data_directory, training_count=400, test_count=40):
    """A training file, and edition 14's first batch for Phase B with its gold."""
    gold = generate_questions(test_count, "test")
    test_set = [{key: entry[key] for key in entry if not key.endswith("_answer")} for entry in gold]
    files = {"14B1_golden.json": gold, "BioASQ-task14bPhaseB-testset1": test_set}
    for name, entries in (files | {"training14b.json": generate_questions(training_count)}).items():
        if entries:
            (data_directory / name).write_text(json.dumps({"questions": entries}))

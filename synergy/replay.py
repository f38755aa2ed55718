"""Gold questions for tuning, derived from feedback files alone."""

import random
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from bioasq.core.records import Feedback, GoldQuestion, Snippet
from synergy.feedback import FeedbackFile, attach_feedback, remove_judged_snippets


def hold_out_feedback(
    questions: Sequence[GoldQuestion], fraction: float = 0.5, seed: int = 0
) -> list[GoldQuestion]:
    """Hold out `fraction` of each question's judged documents, with their snippets.

    The held-out relevant documents become its gold. A question without any is dropped.
    """
    split_questions = []
    for question in questions:
        rng = random.Random(f"{seed} {question.id}")
        feedback = question.feedback
        held_out_ids = {
            doc_id
            for doc_ids in (feedback.relevant_documents, feedback.irrelevant_documents)
            for doc_id in rng.sample(sorted(doc_ids), round(fraction * len(doc_ids)))
        }
        remaining = Feedback.from_labels(
            (item, relevant)
            for item, relevant in feedback.get_labels().items()
            if (item.document if isinstance(item, Snippet) else item) not in held_out_ids
        )
        split_questions.append(
            assign_unjudged_gold(replace(question, feedback=remaining), feedback)
        )
    return [question for question in split_questions if question.documents]


def replay_rounds(files: Mapping[int, FeedbackFile]) -> list[GoldQuestion]:
    """Reconstruct past rounds from `files`, which are keyed by the round of their release.

    A question has the feedback and the snapshot of its round. Its gold is what the next file newly
    judges relevant. The first file yields no questions, since the feedback before it is unknown.
    """
    replayed = []
    rounds = sorted(files)
    for index, release_round in enumerate(rounds[1:], 1):
        file, earlier_files = files[release_round], [files[number] for number in rounds[:index]]
        questions = attach_feedback({entry.id: entry for entry in file}.values(), earlier_files)
        replayed += [
            assign_unjudged_gold(replace(question, round=release_round - 1), judged.feedback)
            for question, judged in zip(questions, attach_feedback(questions, [file]), strict=True)
        ]
    return [question for question in replayed if question.documents]


def assign_unjudged_gold(question: GoldQuestion, gold: Feedback) -> GoldQuestion:
    """Assign the relevant items of `gold`, except those judged before: they cannot be submitted."""
    judged_ids = set(question.feedback.judged_documents)
    return replace(
        question,
        documents=tuple(doc_id for doc_id in gold.relevant_documents if doc_id not in judged_ids),
        snippets=tuple(remove_judged_snippets(gold.relevant_snippets, question.feedback)),
    )

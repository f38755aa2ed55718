"""ROUGE-2 of untrained `extractive` on 11b, with and without restating the question.

    python -m benchmarks.restating DATA DIRECTORY

The exact answers are the gold ones, so the gain is an upper bound.
"""

from collections.abc import Sequence
from unittest.mock import patch

import numpy as np
from msgspec.structs import replace

from benchmarks.workspaces import create_parser, create_workspace, read_phase_b_pairs
from bioasq import Answer, Context, GoldQuestion, Question
from bioasq.core.measures.rouge import RougeReferences
from bioasq.core.measures.statistics import compute_paired_interval
from bioasq.core.text.ideal import finalize_ideal_answer
from summarizer.extractive import ExtractiveSummarizer


def score_answers(pairs: Sequence[tuple[Question, GoldQuestion]], context: Context) -> np.ndarray:
    questions = [replace(question, answer=Answer(gold.answer.exact)) for question, gold in pairs]
    replies, scores = ExtractiveSummarizer(fine_tune=False).answer(questions, context), []
    for question, reply, (_, gold) in zip(questions, replies, pairs, strict=True):
        text = finalize_ideal_answer(reply.ideal[0], question)
        scores.append(RougeReferences(gold.answer.ideal).score_rouge2(text).f1)
    return np.array(scores)


def main() -> None:
    arguments = create_parser(__doc__).parse_args()
    workspace = create_workspace(arguments.data, arguments.directory)
    pairs = [
        (question, gold)
        for batch in range(1, 5)
        for question, gold in read_phase_b_pairs(workspace, 11, batch)
        if any(map(str.strip, gold.answer.ideal))
    ]
    context = Context(workspace, edition=11)
    scores = score_answers(pairs, context)
    with (
        patch("bioasq.core.text.ideal.restate_question", return_value=""),
        patch("summarizer.sentences.restate_question", return_value=""),
    ):
        baseline = score_answers(pairs, context)
    low, high = compute_paired_interval(scores, baseline)
    print(
        f"{len(pairs)} questions: ROUGE-2 F1 {scores.mean():.4f} with restating, "
        f"{baseline.mean():.4f} without; gain {(scores - baseline).mean():+.4f}, "
        f"95% interval {low:.4f} to {high:.4f}"
    )


if __name__ == "__main__":
    main()

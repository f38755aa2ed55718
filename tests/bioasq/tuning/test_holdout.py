import pytest

from bioasq.core.records import GoldQuestion
from bioasq.tuning.holdout import compute_gain_interval, split_questions


def test_duplicates_of_a_question_are_in_the_same_split():
    questions = [
        GoldQuestion(f"{number}-{round}", f"Is {number} {'ODD?' if round else 'odd'}")
        for number in range(20)
        for round in (0, 1)
    ]
    tuning, held_out = split_questions(questions)
    assert (len(tuning), len(held_out)) == (30, 10)
    assert len({question.id[:-2] for question in held_out}) == 5
    assert set(split_questions(questions[::-1])[1]) == set(held_out)


def test_repeating_questions_does_not_narrow_the_interval():
    questions = [GoldQuestion(str(number), "") for number in range(12)]
    tuned, untuned = [number / 12 for number in range(12)], [0.3] * 12
    low, high = compute_gain_interval(questions, tuned, untuned)
    assert low < 5.5 / 12 - 0.3 < high
    assert compute_gain_interval(questions * 3, tuned * 3, untuned * 3) == pytest.approx(
        (low, high)
    )

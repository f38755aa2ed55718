"""Merging the experts' judgments across rounds and duplicate questions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from bioasq.core.catalog import Catalog, DataFile, identify_file
from bioasq.core.errors import InputError
from bioasq.core.files import Source
from bioasq.core.questions import read_questions
from bioasq.core.records import BaseQuestion, Feedback, GoldQuestion, Snippet
from bioasq.core.text.sentences import count_overlap

type FeedbackFile = Sequence[GoldQuestion]


def find_feedback_files(catalog: Catalog, round: int) -> list[DataFile]:
    """The feedback files of rounds 1 to `round`, oldest first. Later ones hold its gold."""
    files = (catalog.find_unique(kind="feedback", round=number) for number in range(round + 1))
    return [file for file in files if file]


def sort_by_round(paths: Sequence[Source], round: int | None) -> list[Source]:
    """Sort `paths` if every file name has a round. A file from after `round` is an error."""
    rounds = {path: file.round for path in paths if (file := identify_file(path)) and file.round}
    for path, number in rounds.items():
        if round and number > round:
            raise InputError(f"{path}: holds the gold of round {round}. Omit this file.")
    return sorted(paths, key=rounds.__getitem__) if rounds.keys() == set(paths) else list(paths)


def read_feedback(source: Source) -> list[GoldQuestion]:
    return require_feedback(read_questions(source), source)


def require_feedback(questions: list[GoldQuestion], source: Source) -> list[GoldQuestion]:
    if any(question.documents or question.snippets for question in questions):
        raise InputError(
            f'{source}: is not Synergy feedback, whose documents and snippets each say "golden": '
            "true or false. Name a file such as feedback_accompanying_round_2.json."
        )
    return questions


def attach_feedback[Q: BaseQuestion](
    questions: Iterable[Q], files: Sequence[FeedbackFile]
) -> list[Q]:
    """Set each question's feedback to the judgments for its id or its normalized body.

    Within a file, an item with conflicting labels is irrelevant. Later files take precedence.
    """
    questions = list(questions)
    merged_labels: list[dict[str | Snippet, bool]] = [{} for _ in questions]
    for file in files:
        labels_by_key: dict[tuple[str, str], list[tuple[str | Snippet, bool]]] = defaultdict(list)
        for entry in file:
            for key in _get_match_keys(entry):
                labels_by_key[key] += entry.feedback.get_labels().items()
        for question, labels in zip(questions, merged_labels, strict=True):
            matches = (label for key in _get_match_keys(question) for label in labels_by_key[key])
            labels |= Feedback.from_labels(matches).get_labels()
    return [
        replace(question, feedback=Feedback.from_labels(labels.items()))
        for question, labels in zip(questions, merged_labels, strict=True)
    ]


def _get_match_keys(question: BaseQuestion) -> list[tuple[str, str]]:
    body = question.normalized_body
    return [("id", question.id), ("body", body)] if body else [("id", question.id)]


def remove_judged_snippets(snippets: Iterable[Snippet], feedback: Feedback) -> list[Snippet]:
    """Drop the snippets that match a judged one by offsets or, since offsets drift, by text."""
    judged_by_document = defaultdict(list)
    for snippet in feedback.judged_snippets:
        judged_by_document[snippet.document].append(snippet)
    return [
        snippet
        for snippet in snippets
        if not any(
            count_overlap(snippet, judged) or snippet.text in judged.text
            for judged in judged_by_document[snippet.document]
        )
    ]

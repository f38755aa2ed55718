"""Finding a submission's test set and gold from its question ids."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bioasq.core.catalog import DataFile, identify_file
from bioasq.core.errors import InputError
from bioasq.core.files import Source, decode_json, get_single_member, list_members, read_bytes
from bioasq.core.log import logger
from bioasq.core.records import GoldQuestion
from bioasq.core.workspace import WorkspaceDirectory
from submissions.reader import SubmissionFile
from submissions.scoring.feedback import apply_feedback
from submissions.scoring.gold import read_evaluation_set
from submissions.text import escape_control_characters
from submissions.validation.entries import get_answer_ready
from submissions.validation.evaluation_set import EvaluationSet
from synergy.feedback import read_feedback


class _BatchKey(NamedTuple):
    edition: int | None = None
    batch: int | None = None
    round: int | None = None


class _QuestionId(Struct):
    id: str | int


class _QuestionIds(Struct):
    questions: list[_QuestionId]


@dataclass
class GoldLookup:
    """Searches `workspace` for whatever the other fields do not specify, and caches results."""

    workspace: WorkspaceDirectory | None
    gold: Path | None = None
    questions: Path | None = None
    round: int | None = None
    feedback: Sequence[Path] = ()

    def __post_init__(self) -> None:
        self.explicit_paths = [path for path in (self.gold, self.questions) if path]
        self._load_batch, self._load_ids = cache(self._read_batch), cache(self._read_batch_ids)

    def find_for_file(self, file: SubmissionFile) -> EvaluationSet:
        synergy = any(get_answer_ready(entry) is not None for entry in file.entries.values())
        return self.find_by_ids(file.entries, str(file.source), file.round, synergy)

    def find_by_ids(
        self, ids: Collection[str], origin: str, round: int | None = None, synergy: bool = False
    ) -> EvaluationSet:
        """The result has no questions if nothing matches. `origin` names the input in errors."""
        question_ids = {question_id.strip().lower() for question_id in ids}
        round = self.round or round
        if self.explicit_paths:
            return self._read_explicit_files(question_ids, origin, round)
        if key := self._find_batch(question_ids, origin, round):
            return self._load_batch(key)
        return EvaluationSet(synergy=synergy or bool(self.round))

    def _read_batch(self, key: _BatchKey) -> EvaluationSet:
        gold_set = self._read_gold(key) or EvaluationSet()
        return self._attach_batch(gold_set, key, self._read_test_set(key))

    def _read_explicit_files(self, ids: set[str], origin: str, round: int | None) -> EvaluationSet:
        sources = [get_single_member(path) for path in self.explicit_paths]
        files = [identify_file(source) for source in sources]
        key = next((_get_batch_key(file) for file in files if file), _BatchKey())
        gold_set = read_evaluation_set(sources[-1])
        # A golden file may lack dropped questions, so it cannot serve as the test set.
        is_gold = (files[-1] and files[-1].kind == "golden") or any(
            question.answer.exact or any(question.answer.ideal) for question in gold_set.gold
        )
        test_set = gold_set.gold if self.questions and not is_gold else ()
        if self.gold and self.questions:
            gold_set = read_evaluation_set(sources[0])
        elif test_set:
            gold_set = replace(gold_set, gold=(), gold_file="")
        for questions, source in ((gold_set.gold, sources[0]), (test_set, sources[-1])):
            if ids and questions and ids.isdisjoint(question.id.lower() for question in questions):
                raise InputError(
                    f"{origin}: none of its questions is in {source}. Name the file of its batch."
                )
        if gold_set.synergy:
            key = _BatchKey(round=self.round or key.round or round)
        if test_set and not self.gold and any(key):
            gold_set = self._read_gold(key) or gold_set
        if not test_set and any(key):
            # Another year's Synergy file, or a subset of the gold, can have the same file name.
            test_set = self._read_test_set(key)
            gold_ids = {question.id for question in gold_set.gold}
            if not gold_ids.issuperset(question.id for question in test_set):
                test_set = ()
        return self._attach_batch(gold_set, key, test_set)

    def _attach_batch(
        self, gold_set: EvaluationSet, key: _BatchKey, test_set: tuple[GoldQuestion, ...]
    ) -> EvaluationSet:
        gold_set = replace(gold_set, test_set=test_set, **key._asdict())
        if not gold_set.synergy and key.round is None:
            return gold_set
        sources = self.feedback or self._find_feedback(key.round)
        feedback = [question for source in sources for question in read_feedback(source)]
        gold = apply_feedback(gold_set.gold, feedback)
        return replace(gold_set, gold=gold, synergy=True, has_bare_ids=False)

    def _find_feedback(self, round: int | None) -> Sequence[Source]:
        """The files of rounds up to `round`, next to the explicit file or else in the workspace."""
        directory = self.explicit_paths[0].parent if self.explicit_paths else None
        paths = sorted(directory.glob("*[fF]eedback*")) if directory else []
        siblings = [identify_file(member) for path in paths for member in list_members(path)]
        return [
            file.source
            for file in [file for file in siblings if file] or self._list_files("feedback")
            if file.kind == "feedback" and round and file.round and file.round <= round
        ]

    def _list_files(self, kind: str, key: _BatchKey | None = None) -> list[DataFile]:
        filters = key._asdict() if key else {}
        return self.workspace.catalog.select(kind=kind, **filters) if self.workspace else []

    def _read_gold(self, key: _BatchKey) -> EvaluationSet | None:
        file = self.workspace and self.workspace.catalog.find_unique(kind="golden", **key._asdict())
        return read_evaluation_set(file.source) if file else None

    def _read_test_set(self, key: _BatchKey) -> tuple[GoldQuestion, ...]:
        """The latest phase's test set, which has the evidence that Phase B provides."""
        files = sorted(self._list_files("testset", key), key=lambda file: file.phase or "")
        return tuple(files[-1].read_questions()) if files else ()

    def _find_batch(self, ids: set[str], origin: str, round: int | None) -> _BatchKey | None:
        keys = set(map(_get_batch_key, self._list_files("golden") + self._list_files("testset")))
        match_counts: dict[_BatchKey, int] = {}
        # Newest first, since the newest batch is the likeliest match.
        for key in sorted(keys, key=lambda key: [-(number or 0) for number in key]):
            match_counts[key] = len(ids & self._load_ids(key))
            if key.round is None and 2 * match_counts[key] > len(ids):
                return key
        max_count = max(match_counts.values(), default=0)
        best_keys = [key for key, count in match_counts.items() if count == max_count > 0]
        if not best_keys or best_keys[0].round is None:
            return best_keys[0] if best_keys else None
        if round:
            return _BatchKey(round=round)
        if best_keys[1:]:
            rounds = " and ".join(str(key.round) for key in reversed(best_keys))
            raise InputError(
                f"{origin}: Synergy rounds {rounds} have the same questions. Put the round in the "
                "name of the file or its directory, as in round2, or give --round."
            )
        return best_keys[0]

    def _read_batch_ids(self, key: _BatchKey) -> set[str]:
        files = self._list_files("testset", key) or self._list_files("golden", key)
        return set().union(*(_read_ids(file.source) for file in files))


def _get_batch_key(file: DataFile) -> _BatchKey:
    return _BatchKey(file.edition, file.batch, file.round)


def _read_ids(source: Source) -> list[str]:
    try:
        content = read_bytes(source)
        try:
            # Several times faster than decoding the whole file, but only for plain UTF-8.
            ids = decode_json(content, msgspec.json.Decoder(_QuestionIds).decode)
        except msgspec.DecodeError:
            ids = msgspec.convert(decode_json(content), _QuestionIds)
    except (InputError, ValueError) as error:
        logger.warning(escape_control_characters(f"Skipping unreadable {source}: {error}"))
        return []
    return [str(question.id).lower() for question in ids.questions]

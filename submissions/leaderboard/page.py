"""The report: one self-contained HTML file.

Its script inserts the data as text nodes, so no text is ever parsed as markup.
"""

import base64
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources import files
from string import Template
from typing import Any

import msgspec

from bioasq.core.measures.answers import GoldEntities, match_entities
from bioasq.core.records import GoldQuestion
from submissions.leaderboard.boards import Leaderboard
from submissions.leaderboard.entries import LeaderboardEntry
from submissions.leaderboard.tables import LEGEND
from submissions.scoring.measures import LEADERBOARD_MEASURES

_SCRIPT_NAMES = ("elements.js", "table.js", "plot.js", "questions.js", "page.js")
# For each family, the label and the score that the question view shows.
_QUESTION_SCORES = {
    "documents": ("Average precision", lambda row: row.average_precision),
    "snippets": ("Snippet F1", lambda row: row.f1),
    "yesno": ("Correct", lambda row: 1 - row.incorrect),
    "factoid": ("Reciprocal rank", lambda row: row.reciprocal_rank),
    "list": ("List F1", lambda row: row.f1),
    "rouge2": ("ROUGE-2 F1", lambda row: row.f1),
}


def format_html(leaderboard: Leaderboard, entries: Sequence[LeaderboardEntry]) -> str:
    by_file = {entry.file: entry for entry in entries}
    series = defaultdict(list)
    for board in leaderboard.boards:
        board_entries = [by_file[row.file] for row in board.rows if not row.reference]
        questions = list(_serialize_questions(board_entries))
        series[board.series_label].append(
            msgspec.to_builtins(board) | {"batchLabel": board.batch_label, "questions": questions}
        )
    data = {
        "series": [{"name": name, "boards": boards} for name, boards in series.items()],
        "titles": {key: measure.title for key, measure in LEADERBOARD_MEASURES.items()},
        "legend": LEGEND,
        "refused": msgspec.to_builtins(leaderboard.refused),
    }
    script = "\n".join(map(_read_asset, _SCRIPT_NAMES))
    return Template(_read_asset("page.html")).substitute(
        style=_read_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # Without "<", the data cannot close its script element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _read_asset(name: str) -> str:
    return files("submissions.leaderboard").joinpath(name).read_text(encoding="utf-8")


def _serialize_questions(entries: Sequence[LeaderboardEntry]) -> Iterator[dict[str, Any]]:
    """The entries of one board have the same gold questions, in the same order."""
    all_rows = [item for entry in entries for item in entry.scorecard.rows.items()]
    for index, (gold, _) in enumerate(entries[0].scorecard.pairs):
        if families := {family for family, rows in all_rows if gold.id in rows}:
            yield {
                "id": gold.id,
                "body": gold.body,
                "type": gold.type,
                "documents": gold.documents if "documents" in families else (),
                "entities": _list_entities(gold) if gold.type in families else (),
                "ideal": gold.answer.ideal[:1] if "rouge2" in families else (),
                "results": [_serialize_result(entry, index) for entry in entries],
            }


def _list_entities(gold: GoldQuestion) -> GoldEntities:
    exact = gold.answer.exact or ()
    return [[exact]] if isinstance(exact, str) else [entity for entity in exact if entity]


def _serialize_result(entry: LeaderboardEntry, question_index: int) -> dict[str, Any]:
    (gold, response), rows = entry.scorecard.pairs[question_index], entry.scorecard.rows
    exact_answers = [response.yes_or_no] if response.yes_or_no else response.entries
    return {
        "system": entry.system,
        "documents": list(dict.fromkeys(response.documents)),
        "entries": exact_answers,
        "matches": match_entities(exact_answers, _list_entities(gold)),
        "ideal": response.ideal,
        "scores": {
            label: round(float(get_score(rows[family][gold.id])), 4)
            for family, (label, get_score) in _QUESTION_SCORES.items()
            if gold.id in rows.get(family, ())
        },
    }

"""Boards as text. System names come from untrusted files, so each format escapes them."""

import csv
import html
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence

import msgspec
from rich import box
from rich.table import Column, Table
from rich.text import Text

from submissions.leaderboard.boards import Board, BoardRow, Leaderboard
from submissions.leaderboard.entries import RejectedFile
from submissions.scoring.measures import LEADERBOARD_MEASURES, MEASURES
from submissions.text import escape_control_characters

LEGEND = (
    "Brackets: 95% bootstrap interval over questions. p: paired randomisation test against the "
    "measure's leader, with Holm's correction."
)
_KEY_COLUMNS = ("task", "edition", "batch", "round", "phase", "system", "file", "reference")
_LATEX_ESCAPES = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be parsed as arguments of the preceding line break.
    "[": "{[}",
    "*": "{*}",
}


def iter_rich_renderables(boards: Sequence[Board]) -> Iterator[Text | Table]:
    for board in boards:
        header, *body = _build_grid(board, str)
        columns = (Column(Text(heading), overflow="fold") for heading in header)
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
        for row, cells in zip(board.rows, body, strict=True):
            styles = [_get_style(row, key) for key in ("", *board.measures)]
            table.add_row(*map(Text, cells, styles, strict=True))
        yield from (Text(board.title, "bold underline"), table, Text())
    if boards:
        yield Text(LEGEND, "dim")


def format_rejected_files(rejected_files: Sequence[RejectedFile]) -> str:
    lines = []
    for rejected in rejected_files:
        heading, *details = rejected.cause.split("\n")
        lines += ["", f"Refused: {rejected.file}: {heading}"]
        lines += [f"  {line.strip()}" for line in details]
    return "".join(f"{escape_control_characters(line)}\n" for line in lines)


def format_json(leaderboard: Leaderboard) -> str:
    return json.dumps(msgspec.to_builtins(leaderboard), indent=2) + "\n"


def format_csv(boards: Sequence[Board]) -> str:
    """One row per system and board, with every measure at full precision."""
    records = [_build_csv_record(board, row) for board in boards for row in board.rows]
    names = dict.fromkeys(name for record in records for name in record)
    # A stable sort: the key columns, then the measures, then their statistics.
    columns = sorted(names, key=lambda name: (name not in _KEY_COLUMNS, name not in MEASURES))
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return buffer.getvalue()


def format_markdown(boards: Sequence[Board]) -> str:
    lines = []
    for board in boards:
        header, *body = _build_grid(board, _escape_markdown)
        grid = [header, ["---"] * len(header), *body]
        lines += [f"## {board.title}", "", *(f"| {' | '.join(cells)} |" for cells in grid), ""]
    return "\n".join([*lines, LEGEND, ""])


def format_latex(boards: Sequence[Board]) -> str:
    lines = []
    for board in boards:
        header, *body = (f"{' & '.join(cells)} \\\\" for cells in _build_grid(board, _escape_latex))
        lines += [
            r"\begin{table}",
            rf"\caption{{{board.title}. {_escape_latex(LEGEND)}}}",
            rf"\begin{{tabular}}{{{'l' * (len(board.measures) + 1)}}}",
            *(r"\hline", header, r"\hline", *body, r"\hline"),
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    return "\n".join(lines)


def _build_grid(board: Board, escape: Callable[[str], str]) -> list[list[str]]:
    grid = [["System", *(LEADERBOARD_MEASURES[key].title for key in board.measures)]]
    for row in board.rows:
        name = escape(escape_control_characters(row.system))
        suffix = " (published)" if row.reference else ""
        grid.append([name + suffix, *(_format_cell(row, key) for key in board.measures)])
    return grid


def _format_cell(row: BoardRow, key: str) -> str:
    if key not in row.scores:
        return "-"
    text = f"{row.scores[key]:.4f}"
    if comparison := row.comparisons.get(key):
        test_result = "leader" if comparison.p_holm is None else f"p={comparison.p_holm:.2g}"
        text += f" [{comparison.low:.2f},{comparison.high:.2f}] {test_result}"
    return text


def _get_style(row: BoardRow, key: str) -> str:
    comparison = row.comparisons.get(key)
    return "italic" if row.reference else "bold" if comparison and comparison.leader else ""


def _build_csv_record(board: Board, row: BoardRow) -> dict[str, object]:
    record = {name: getattr(board if hasattr(board, name) else row, name) for name in _KEY_COLUMNS}
    record |= {name: _escape_spreadsheet_cell(record[name]) for name in ("system", "file")}
    record |= row.scores
    for key, comparison in row.comparisons.items():
        for name in ("low", "high", "p", "p_holm"):
            record[f"{key}_{name}"] = getattr(comparison, name)
    return record


def _escape_spreadsheet_cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from evaluating the cell as a formula."""
    text = escape_control_characters(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _escape_markdown(text: str) -> str:
    return html.escape(re.sub(r"[\\`*_\[\]|~$!:]", r"\\\g<0>", text), quote=False)


def _escape_latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX_ESCAPES))

"""The measures: each one's key, its per-question scores, and how they are aggregated."""

from collections.abc import Callable, Iterable, Sequence
from math import exp, fsum, log
from operator import itemgetter
from typing import Any, NamedTuple

from bioasq.core.measures.answers import compute_class_f1, compute_macro_f1

# One question's scores in one family, from a function of bioasq.core.measures.
type ScoreRow = Sequence[float]

FAMILY_TITLES = {
    "documents": "Documents",
    "snippets": "Snippets",
    "yesno": "Yes/no",
    "factoid": "Factoid",
    "list": "List",
    "rouge2": "ROUGE-2",
    "rougesu4": "ROUGE-SU4",
}
RANX_MAP = "map@10"
_GMAP_EPSILON = 0.00001
_OVERLAP_LABELS = {"precision": "precision", "recall": "recall", "f1": "F1"}


class Measure(NamedTuple):
    """`aggregate` maps the means of the selected columns of `ScoreRow`s to the measure."""

    key: str
    family: str
    label: str
    select_columns: Callable[[ScoreRow], ScoreRow] = tuple
    aggregate: Callable[..., Any] = lambda mean: mean

    @property
    def title(self) -> str:
        return f"{FAMILY_TITLES.get(self.family, 'ranx')} {self.label}"

    def compute(self, rows: Iterable[ScoreRow]) -> float:
        columns = zip(*map(self.select_columns, rows), strict=True)
        return float(self.aggregate(*(fsum(column) / len(column) for column in columns)))


def _define_column_means(family: str, **labels: str) -> list[Measure]:
    return [
        Measure(f"{family}_{name}", family, label, itemgetter(slice(index, index + 1)))
        for index, (name, label) in enumerate(labels.items())
    ]


def _define_ranking_measures(family: str) -> list[Measure]:
    gmap = Measure(f"{family}_gmap", family, "GMAP", lambda row: [log(row[3] + _GMAP_EPSILON)], exp)
    return [*_define_column_means(family, **_OVERLAP_LABELS, map="MAP"), gmap]


def _define_yesno(name: str, label: str, aggregate: Callable[..., Any]) -> Measure:
    """`aggregate` takes the rates of correct yes answers, correct no answers and errors."""
    return Measure(f"yesno_{name}", "yesno", label, aggregate=aggregate)


MEASURES = {
    measure.key: measure
    for measure in (
        *_define_ranking_measures("documents"),
        *_define_ranking_measures("snippets"),
        _define_yesno("accuracy", "accuracy", lambda yes, no, _: yes + no),
        _define_yesno("macro_f1", "macro-F1", compute_macro_f1),
        _define_yesno("f1_yes", "F1 yes", lambda yes, _, error: compute_class_f1(yes, error)),
        _define_yesno("f1_no", "F1 no", lambda _, no, error: compute_class_f1(no, error)),
        *_define_column_means("factoid", strict="strict", lenient="lenient", mrr="MRR"),
        *_define_column_means("list", **_OVERLAP_LABELS),
        *_define_column_means("rouge2", **_OVERLAP_LABELS),
        *_define_column_means("rougesu4", **_OVERLAP_LABELS),
    )
}

EXACT_MEASURES = ("yesno_macro_f1", "factoid_mrr", "list_f1")
# The organisers' ranking measures, ranx's MAP, and ROUGE, which they publish for ideal answers.
LEADERBOARD_MEASURES = {
    "documents_map": MEASURES["documents_map"],
    RANX_MAP: Measure(RANX_MAP, RANX_MAP, "MAP@10"),
} | {key: MEASURES[key] for key in ("snippets_f1", *EXACT_MEASURES, "rouge2_f1", "rougesu4_f1")}

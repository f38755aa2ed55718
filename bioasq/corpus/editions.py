"""The documents that are visible to a question (section 2.3.1 of the Aveiro BioASQ 10 paper)."""

import re
from collections.abc import Collection
from datetime import date

from msgspec import Struct

from bioasq.core.errors import InputError, suggest_name
from bioasq.core.records import YEAR_OF_EDITION_ZERO, BaseQuestion
from bioasq.core.workspace import WorkspaceDirectory


class Scope(Struct, frozen=True, omit_defaults=True):
    """The documents of `snapshot`, or those that are undated or dated before `entered_before`."""

    snapshot: str | None = None
    entered_before: date | None = None

    def __str__(self) -> str:
        if self.snapshot:
            return f"snapshot {self.snapshot}"
        return f"the documents that entered PubMed before {self.entered_before}"


def get_cutoff_date(edition: int) -> date:
    """The first PubMed entry date that `edition` excludes."""
    if edition <= 3:
        # The gold documents extend to the spring of the edition's year.
        month = 5
    elif edition <= 12:
        # The gold documents end with the baseline, which NLM closed by December.
        month = 1
    else:
        # Not verified against gold documents, so allow for a baseline that closes after January 1.
        month = 3
    return date(min(YEAR_OF_EDITION_ZERO + edition, date.max.year), month, 1)


def resolve_scope(
    question: BaseQuestion, snapshots: Collection[str], workspace: WorkspaceDirectory
) -> Scope | None:
    configured_labels = _read_configured_labels(workspace)
    if question.round is not None:
        key = default_label = f"round{question.round}"
    elif question.edition is not None:
        key, default_label = str(question.edition), str(YEAR_OF_EDITION_ZERO + question.edition)
    else:
        return None
    if label := configured_labels.get(key):
        if label not in snapshots:
            raise InputError(
                f"{workspace.config_path}: [snapshots] names {label!r} for {key}, and the corpus "
                f"has no such snapshot. {suggest_name(label, snapshots)} Add one with "
                f"`bioasq index SOURCE --snapshot {label}`."
            )
        return Scope(label)
    if default_label in snapshots:
        return Scope(default_label)
    if question.round is None and question.edition is not None:
        return Scope(entered_before=get_cutoff_date(question.edition))
    return None


def normalize_label(label: str) -> str:
    """`Round 2`, `round_2` and `round2` are the same snapshot."""
    return re.sub(r"^round[\s_-]*0*(?=\d+$)", "round", label.strip().lower())


def _read_configured_labels(workspace: WorkspaceDirectory) -> dict[str, str]:
    labels = {}
    for key, label in workspace.config.snapshots.items():
        if not (match := re.fullmatch(r"([1-9]\d?)b?|(round\d+)", normalize_label(key))):
            raise InputError(
                f"{workspace.config_path}: [snapshots] has the key {key!r}. Keys are editions or "
                'Synergy rounds: 11 = "2022", round2 = "june".'
            )
        labels[match[1] or match[2]] = normalize_label(str(label))
    return labels

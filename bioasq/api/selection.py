"""Which systems and which batches `run`, `train` and `doctor` work on."""

from pathlib import Path
from typing import NamedTuple

from bioasq.api.outputs import UsageError
from bioasq.core.records import Phase
from bioasq.core.settings import PositiveInt
from bioasq.core.workspace import WorkspaceDirectory, format_command
from bioasq.pipeline.batches import (
    Batch,
    load_batch_file,
    load_official_batches,
    load_official_round,
)
from bioasq.pipeline.systems import System, load_systems
from bioasq.pipeline.tables import ANSWER_SLOTS, EVIDENCE_SLOTS


class RunSelection(NamedTuple):
    """Each field is the command-line option of the same name."""

    system: tuple[str, ...] = ("best",)
    batch: PositiveInt | None = None
    edition: PositiveInt | None = None
    phase: Phase | None = None
    round: PositiveInt | None = None
    questions: Path | None = None
    feedback: tuple[Path, ...] = ()
    corpus: str | None = None

    def load_batches(self, workspace: WorkspaceDirectory) -> list[Batch]:
        if self.batch and self.questions:
            raise UsageError("Give --batch or --questions, not both.")
        if (self.batch or self.edition) and (self.round or self.feedback):
            raise UsageError("--batch and --edition are for Task B, not for Synergy.")
        if self.feedback and not (self.round or self.questions):
            raise UsageError("--feedback goes with --round or --questions.")
        if self.questions:
            options = self.edition, self.round, self.feedback, self.phase
            return [load_batch_file(workspace, self.questions, *options)]
        if self.round:
            return [load_official_round(workspace, self.round, self.feedback, self.phase)]
        if self.batch:
            return load_official_batches(workspace, self.edition, self.batch, self.phase)
        return []

    def load_systems(self, workspace: WorkspaceDirectory, batches: list[Batch]) -> list[System]:
        """With only the steps that `batches`, or else `phase`, need."""
        if not self.system:
            raise UsageError("system is empty; expected at least one name.")
        is_synergy = batches[0].synergy if batches else self.round
        systems = load_systems(workspace, self.system, "synergy" if is_synergy else "systems")
        slots = {slot for batch in batches for slot in batch.slots} or {
            *(EVIDENCE_SLOTS if self.phase != "B" else ()),
            *(ANSWER_SLOTS if self.phase != "A" else ()),
        }
        return [system.select_slots(slots) for system in systems]

    def format_train_command(self, workspace: WorkspaceDirectory) -> str:
        words = ["train"]
        for name, values in self._asdict().items():
            for value in filter(None, values if isinstance(values, tuple) else [values]):
                words += [f"--{name}", value]
        return format_command(workspace, *words)

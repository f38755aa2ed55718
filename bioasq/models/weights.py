"""Trained weights in a workspace: a safetensors file, and a JSON card of its provenance."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bioasq.core.files import write_atomically, write_json
from bioasq.core.locks import acquire_lock

FORMAT = 1


class StoredWeights:
    def __init__(self, directory: Path, name: str) -> None:
        self.path = directory / f"{name}.safetensors"
        self.card_path = directory / f"{name}.json"
        self.checkpoint_path = directory / f"{name}.checkpoint"

    def train_if_missing(self, train: Callable[[], tuple[bytes, dict[str, Any]]]) -> None:
        """Store the weights and card that `train` returns, unless another process already has."""
        with acquire_lock(self.path.with_name(f".{self.path.stem}.lock"), "another training"):
            if not self.is_complete():
                self._write_files(*train())

    def _write_files(self, weights: bytes, card: dict[str, Any]) -> None:
        write_atomically(self.path, weights)
        checksum = hashlib.sha256(weights).hexdigest()
        write_json(self.card_path, {"format": FORMAT, "sha256": checksum, **card})
        # A killed process can leave a partial checkpoint of several gigabytes.
        partial_paths = self.path.parent.glob(f".{self.checkpoint_path.name}.*")
        for path in [self.checkpoint_path, *partial_paths]:
            path.unlink(missing_ok=True)

    def read_checksum(self) -> str | None:
        """Return the card's SHA-256 of the weights, or None without a valid card."""
        try:
            return str(json.loads(self.card_path.read_bytes())["sha256"])
        except FileNotFoundError, ValueError, KeyError, TypeError:
            return None

    def is_complete(self) -> bool:
        """The card is written last, so a matching checksum means that training finished."""
        try:
            with self.path.open("rb") as stream:
                return self.read_checksum() == hashlib.file_digest(stream, "sha256").hexdigest()
        except FileNotFoundError:
            return False

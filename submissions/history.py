"""Earlier versions of a submission, which are saved before it is replaced."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path

from bioasq.core.files import write_atomically
from bioasq.core.log import logger
from submissions.reader import get_record_path

# Hidden, so that the leaderboard does not list earlier versions.
_HISTORY_DIRECTORY = ".history"


def archive_submission(path: Path, new_content: bytes) -> None:
    """Copy the file at `path` and its record into the history, unless it equals `new_content`."""
    if not path.is_file() or (content := path.read_bytes()) == new_content:
        return
    modified = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    version = f"{modified:%Y%m%dT%H%M%SZ}-{hashlib.sha256(content).hexdigest()[:8]}"
    archive_path = path.parent / _HISTORY_DIRECTORY / version / path.name
    write_atomically(archive_path, content)
    if (record_path := get_record_path(path)).is_file():
        write_atomically(get_record_path(archive_path), record_path.read_bytes())
    logger.info(f"The previous {path.name} is saved as {archive_path}.")

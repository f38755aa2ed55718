"""The JVM's class data sharing archive, which saves about a quarter of a search's CPU time."""

import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from bioasq.core.cache import compute_digest
from bioasq.core.files import replace_atomically

_RECORD_OPTION = "-XX:ArchiveClassesAtExit="
_TIMEOUT_SECONDS = 60


def get_archive_options(java_home: Path, user_options: list[str], module_name: str) -> list[str]:
    """The JVM options that load the archive. The JVM ignores a missing or corrupt archive.

    On first use, `python -m module_name OPTION` creates it: that module must pass OPTION to its
    JVM and load the classes.
    """
    pyserini = find_spec("pyserini")
    is_recording = any(option.startswith(_RECORD_OPTION) for option in user_options)
    if is_recording or not (pyserini and pyserini.origin):
        return []
    version_paths = (java_home / "release", Path(pyserini.origin))
    digest = compute_digest([(str(path), path.stat().st_mtime_ns) for path in version_paths])
    archive_path = user_cache_path("bioasq") / f"classes-{digest}.jsa"
    if not archive_path.exists():
        # Concurrent processes start without the archive rather than wait for it.
        lock = FileLock(archive_path.with_suffix(".lock"), blocking=False)
        with suppress(OSError), lock, replace_atomically(archive_path) as temporary_path:
            command = [sys.executable, "-P", "-m", module_name, f"{_RECORD_OPTION}{temporary_path}"]
            with suppress(subprocess.TimeoutExpired):
                subprocess.run(command, capture_output=True, timeout=_TIMEOUT_SECONDS)
            # After a failure, an empty file prevents retries. The JVM creates the file read-only.
            temporary_path.touch()
            temporary_path.chmod(0o644)
    return [f"-XX:SharedArchiveFile={archive_path}", "-XX:+VerifySharedSpaces"]

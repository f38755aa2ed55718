"""A real PostgreSQL server on the loopback interface."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import pytest

PASSWORD = "s3cret@{word}%"


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def postgres_url():
    """The URL of an empty database that requires a password."""
    paths = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    if not any(paths):
        pytest.skip("no PostgreSQL server is installed: initdb was not found")
    bin_directory = Path(next(filter(None, paths))).resolve().parent
    # The server refuses to run as root, and another user cannot access pytest's directories.
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "password").write_text(PASSWORD)
        if user:
            shutil.chown(directory, user)

        def run_program(program, *arguments):
            command = [bin_directory / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=directory, user=user, check=True, stdout=subprocess.DEVNULL)

        port = find_free_port()
        run_program("initdb", "-Utuner", "-A", "scram-sha-256", "--pwfile=password", "-EUTF8", "-N")
        run_program("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            yield f"postgresql://tuner:{quote(PASSWORD)}@127.0.0.1:{port}/postgres"
        finally:
            run_program("pg_ctl", "stop", "-m", "immediate")

"""Trial storage: a journal file in the workspace, or PostgreSQL for several machines."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import optuna
from filelock import FileLock
from optuna.storages import BaseStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock

from bioasq.core.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy import URL

_JOURNAL_NAME = "trials.log"
_CONNECT_TIMEOUT_SECONDS = 10
# Any key that no other program uses for an advisory lock.
_SCHEMA_LOCK_KEY = int.from_bytes(b"bioasq")


class OpenStorage(NamedTuple):
    """`url` is the argument for optuna-dashboard. It never contains a password."""

    backend: BaseStorage
    url: str


class StudyStore(NamedTuple):
    """All studies: in the database at `url`, or else each in a subdirectory of `directory`."""

    directory: Path
    url: str | None = None

    def list_study_names(self) -> list[str]:
        if not self.url:
            return sorted(path.parent.name for path in self.directory.glob(f"*/{_JOURNAL_NAME}"))
        with open_database(self.url) as storage:
            return optuna.get_all_study_names(storage.backend)

    def open_storage(self, study_name: str) -> AbstractContextManager[OpenStorage]:
        if self.url:
            return open_database(self.url)
        return open_journal(self.directory / study_name / _JOURNAL_NAME)


@contextmanager
def open_journal(path: Path) -> Iterator[OpenStorage]:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        backend = JournalStorage(JournalFileBackend(str(path), _JournalLock(path)))
    except (ValueError, LookupError, TypeError, AssertionError) as error:
        raise InputError(f"{path}: is damaged ({error}). Delete it to restart the study.") from None
    yield OpenStorage(backend, str(path))


class _JournalLock(JournalFileOpenLock):
    """Released by the operating system on a kill, where Optuna's locks persist for 30 seconds."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = FileLock(path.with_suffix(".lock"))

    def acquire(self) -> bool:
        self._lock.acquire()
        # Optuna skips a truncated last line, but fails once another line is appended to it.
        with self._path.open("rb+") as stream:
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - 1))
            if stream.read() not in (b"", b"\n"):
                stream.seek(0)
                stream.truncate(stream.read().rfind(b"\n") + 1)
        return True

    def release(self) -> None:
        self._lock.release()


@contextmanager
def open_database(url: str) -> Iterator[OpenStorage]:
    """Any database error, including one raised inside the block, becomes an InputError."""
    from sqlalchemy import create_engine, func, select
    from sqlalchemy.exc import SQLAlchemyError

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    public_url, password = _split_password(url)
    # Passed separately, the password cannot appear in a message that quotes the URL.
    connect_args: dict[str, Any] = {"password": password} if password else {}
    if "connect_timeout" not in public_url.query:
        connect_args["connect_timeout"] = _CONNECT_TIMEOUT_SECONDS
    engine_options: dict[str, Any] = {"connect_args": connect_args, "pool_pre_ping": True}
    engines = []
    try:
        engines.append(create_engine(public_url, **engine_options))
        # Machines that start together would race to create Optuna's tables.
        with engines[0].begin() as connection:
            connection.execute(select(func.pg_advisory_xact_lock(_SCHEMA_LOCK_KEY)))
            backend = RDBStorage(str(public_url), engine_options)
        engines.append(backend.engine)
        yield OpenStorage(backend, str(public_url))
    except (SQLAlchemyError, optuna.exceptions.StorageInternalError) as error:
        cause = str(getattr(error, "orig", None) or error.__cause__ or error).partition("\n")[0]
        raise InputError(
            f"{public_url}: {cause}. Check the server and --storage, then repeat the command; "
            "completed trials are stored."
        ) from None
    finally:
        for engine in engines:
            engine.dispose()


def _split_password(url: str) -> tuple[URL, str | None]:
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    # A malformed URL may have its password anywhere, so this message quotes none of it.
    invalid_url_error = InputError(
        "--storage is invalid; expected a PostgreSQL URL, such as "
        "postgresql://user:password@host/database. Encode an @ in a password as %40."
    )
    try:
        parsed = make_url(url)
    except ArgumentError, ValueError:
        raise invalid_url_error from None
    if parsed.get_backend_name() not in ("postgresql", "postgres") or url.count("@") > 1:
        raise invalid_url_error
    query = dict(parsed.query)
    password = query.pop("password", parsed.password)
    public_url = parsed._replace(drivername="postgresql+psycopg", password=None).set(query=query)
    return public_url, str(password) if password else None

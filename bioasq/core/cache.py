"""Computed results, stored under a digest of all their inputs.

This lets runs resume and systems share results, and a changed input never gets a stale result.
"""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from bioasq.core.errors import InputError
from bioasq.core.log import logger

_FORMAT_VERSION = 1
_LOCK_TIMEOUT_SECONDS = 600
# SQLite's error message may quote corrupt bytes.
_DATABASE_ERRORS = (sqlite3.DatabaseError, UnicodeDecodeError)
# The key is compared again in the row itself, in case a corrupt index points to another row.
_SELECT_ENTRY = (
    "SELECT checksum, CAST(value AS BLOB) FROM entries"
    " WHERE rowid = (SELECT rowid FROM entries WHERE key = :key) AND key = :key"
)


def compute_digest(*parts: object) -> str:
    """A stable hash of plain values and Structs. It covers field names, but not class names."""
    return hashlib.sha256(msgspec.msgpack.encode(parts, order="sorted")).hexdigest()[:32]


class Cache:
    """One SQLite file per namespace. A corrupt entry is a cache miss."""

    def __init__(self, directory: Path, disposable: bool = True) -> None:
        """If `disposable`, a file that SQLite cannot read is deleted and recreated."""
        self.directory = directory
        self._disposable = disposable

    def get(self, namespace: str, keys: Sequence[str], value_type: Any) -> dict[str, Any]:
        """The stored entries among `keys`, decoded as `value_type`."""

        def select_entries(database: sqlite3.Connection) -> dict[str, Any]:
            return {
                key: msgspec.msgpack.decode(value, type=value_type)
                for key in keys
                for checksum, value in database.execute(_SELECT_ENTRY, {"key": key})
                if value and checksum == zlib.crc32(value)
            }

        return self._run_with_recovery(namespace, select_entries)

    def put(self, namespace: str, entries: Mapping[str, object]) -> None:
        """Store `entries` in one transaction."""
        encoded = {key: msgspec.msgpack.encode(value) for key, value in entries.items()}
        rows = [(key, zlib.crc32(value), value) for key, value in encoded.items()]
        statement = "INSERT OR REPLACE INTO entries VALUES (?, ?, ?)"
        self._run_with_recovery(namespace, lambda database: database.executemany(statement, rows))

    def get_or_compute(
        self,
        namespace: str,
        keys: Sequence[str],
        value_type: Any,
        compute: Callable[[list[int]], Sequence[Any]],
        store: bool = True,
    ) -> list[Any]:
        """A value for each of `keys`. `compute` receives the indexes of the missing keys."""
        values = self.get(namespace, keys, value_type)
        missing = {key: index for index, key in enumerate(keys) if key not in values}
        if missing:
            computed = dict(zip(missing, compute(list(missing.values())), strict=True))
            if store:
                self.put(namespace, computed)
            values |= computed
        return [values[key] for key in keys]

    def get_path(self, namespace: str) -> Path:
        return self.directory / f"{namespace}.v{_FORMAT_VERSION}.sqlite"

    def _run_with_recovery[T](
        self, namespace: str, operation: Callable[[sqlite3.Connection], T]
    ) -> T:
        path = self.get_path(namespace)
        self.directory.mkdir(parents=True, exist_ok=True)
        try:
            try:
                return _run_transaction(path, operation)
            except _DATABASE_ERRORS as error:
                if not (self._disposable and _is_corruption(error)):
                    raise
                logger.warning(f"{path} is corrupt, so its entries will be recomputed.")
                path.unlink(missing_ok=True)
                return _run_transaction(path, operation)
        except _DATABASE_ERRORS as error:
            hint = "Check the free disk space, and run the command again."
            if _is_corruption(error):
                hint = "Restore this file, or delete it to have its entries recomputed."
            raise InputError(f"{path}: {error}. {hint}") from None


def _run_transaction[T](path: Path, operation: Callable[[sqlite3.Connection], T]) -> T:
    with closing(sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS)) as database, database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS entries "
            "(key TEXT PRIMARY KEY, checksum INTEGER, value BLOB)"
        )
        return operation(database)


def _is_corruption(error: Exception) -> bool:
    """The SQL statements are valid, so the generic SQLITE_ERROR implies a corrupt schema."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)

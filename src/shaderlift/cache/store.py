"""The cache's file: checksummed rows in SQLite. Trouble with it costs time, and never a result."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

FORMAT = 1
"""It is in the file's name, so releases that differ in it can share a folder."""

_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS results (
        key BLOB, reads_checksum INTEGER, reads BLOB, result BLOB, checksum INTEGER,
        UNIQUE (key, reads_checksum)
    );
"""
_PATIENCE = 5.0
"""In seconds, with another process's lock."""

# Any other error means that the file is damaged.
_PASSING = (
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_NOMEM),
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM),
    sqlite3.SQLITE_TOOBIG,
)


class CacheWarning(UserWarning):
    """The cache could not be used, or was rebuilt."""


class Store:
    def __init__(self, folder: Path) -> None:
        self._path = folder / f"shaderlift-{FORMAT}.sqlite"
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._opened_file: int | None = None

    def variants(self, key: bytes) -> Iterator[tuple[bytes, bytes]]:
        """The reads and the result of each intact row."""
        query = "SELECT CAST(reads AS BLOB), CAST(result AS BLOB), checksum FROM results WHERE key = ?"
        for reads, result, checksum in self._execute(query, key):
            if reads and result and checksum == zlib.crc32(key + reads + result):
                yield reads, result

    def add(self, key: bytes, reads: bytes, result: bytes) -> None:
        row = key, zlib.crc32(reads), reads, result, zlib.crc32(key + reads + result)
        self._execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?)", *row)

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def __del__(self) -> None:
        self._disconnect()

    def _execute(self, statement: str, *parameters: object) -> list[Any]:
        """Gives no rows if the file is in trouble."""
        with self._lock:
            try:
                try:
                    return self._connect().execute(statement, parameters).fetchall()
                except (sqlite3.Error, UnicodeError) as error:
                    if not self._is_damage(error) and self._file_number() == self._opened_file:
                        raise
                self._discard()
                return self._connect().execute(statement, parameters).fetchall()
            except (sqlite3.Error, OSError, UnicodeError) as error:
                self._disconnect()
                self._warn(f"cannot be used: {getattr(error, 'strerror', None) or error}")
                return []

    def _connect(self) -> sqlite3.Connection:
        deadline = time.monotonic() + _PATIENCE
        while self._connection is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            connection = sqlite3.connect(self._path, _PATIENCE, isolation_level=None, check_same_thread=False)
            self._opened_file = self._file_number()
            try:
                connection.executescript(_SCHEMA)
                self._connection = connection
            except (sqlite3.Error, UnicodeError) as error:
                connection.close()
                # When two processes make the file at once, SQLite does not wait for the lock itself.
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        return self._connection

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _is_damage(self, error: Exception) -> bool:
        if _code(error) == sqlite3.SQLITE_READONLY:
            # A damaged header can say so too.
            return os.access(self._path, os.W_OK) and os.access(self._path.parent, os.W_OK)
        return _code(error) not in _PASSING

    def _discard(self) -> None:
        self._disconnect()
        # Another process may have rebuilt it already.
        if self._file_number() == self._opened_file:
            self._warn("was damaged, and starts again")
            for suffix in ("-wal", "-shm", ""):
                Path(f"{self._path}{suffix}").unlink(missing_ok=True)

    def _file_number(self) -> int | None:
        with suppress(FileNotFoundError):
            return self._path.stat().st_ino
        return None

    def _warn(self, text: str) -> None:
        warnings.warn(f"the cache {self._path} {text}", CacheWarning, stacklevel=1)


def _code(error: Exception) -> int:
    """SQLite's primary result code."""
    return (getattr(error, "sqlite_errorcode", None) or 0) & 0xFF

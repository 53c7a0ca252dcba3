"""A folder of crops, and the record of finished work that lets an interrupted run carry on."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from evenface.support.errors import EvenfaceError
from evenface.support.files import atomic_path

RECORD = "progress.sqlite"
SAVE_SECONDS = 1.0


class Store:
    """Pictures are named by their content, so that writing one twice, even at once, is harmless."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder, self._database = folder, database
        self._unsaved: list[tuple[str, str]] = []
        self._saved_at = 0.0

    def add_picture(self, kind: str, png: bytes) -> str:
        """Write a picture, and give its path relative to the folder."""
        digest = hashlib.sha256(png).hexdigest()
        name = f"{kind}/{digest[:2]}/{digest[2:24]}.png"
        with atomic_path(self.folder / name, durable=False) as temporary:
            temporary.write_bytes(png)
        return name

    def has_picture(self, name: str) -> bool:
        try:
            return (self.folder / name).stat().st_size > 0  # a power cut can leave an empty file
        except FileNotFoundError:
            return False

    def recall(self, key: str) -> Any:
        row = self._database.execute("SELECT value FROM done WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def remember(self, key: str, value: Any) -> None:
        self._unsaved.append((key, json.dumps(value)))
        if time.monotonic() - self._saved_at > SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO done VALUES (?, ?)", self._unsaved)
        self._unsaved.clear()
        self._saved_at = time.monotonic()


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(folder / RECORD, timeout=60)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, value TEXT)")
            store = Store(folder, database)
            try:
                yield store
            finally:
                store.save()
    except sqlite3.OperationalError as error:
        raise EvenfaceError(f"Progress can't be saved in {folder}: {error}.") from None
    except sqlite3.DatabaseError:
        raise EvenfaceError(f"{folder / RECORD} is damaged. Delete it and run the command again.") from None

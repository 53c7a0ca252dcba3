"""Writing that a crash or a full disk can't turn into lost data."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

from evenface.support.errors import EvenfaceError, UsageError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_path(target: PathLike, *, durable: bool = True) -> Iterator[Path]:
    """A temporary path to write to, which replaces `target` only if the block succeeds.

    `durable` also flushes it to the disk first; turn that off for many small files that can be made again.
    """
    target = Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{uuid4().hex}.partial{target.suffix}")
    try:
        yield temporary
        if durable:
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(target: PathLike, text: str) -> None:
    with atomic_path(target) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")


def check_output(output: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Refuse, before any work, an output file that is a folder, is one of the inputs or can't be written."""
    output = Path(output)
    if output.is_dir():
        raise UsageError(f"{output} is a folder. Name a file to write.")
    if output.exists() and any(p is not None and Path(p).exists() and output.samefile(p) for p in inputs):
        raise UsageError(f"{output} is also an input. Choose another name for the output.")
    TemporaryFile(dir=next(folder for folder in output.absolute().parents if folder.exists())).close()


@contextmanager
def exclusive_folder(folder: PathLike) -> Iterator[Path]:
    """Create `folder` and keep other runs out of it. The lock ends with the process, however it dies."""
    from filelock import FileLock, Timeout  # slow to import, and a scan never needs it

    folder = Path(folder)
    if folder.is_file():
        raise UsageError(f"{folder} is a file. Name a folder to write to.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise EvenfaceError(f"Another run is writing to {folder}. Wait for it, or use another folder.") from None
    try:
        for leftover in folder.glob(".*.partial*"):
            leftover.unlink()
        yield folder
    finally:
        lock.release()


def file_sha256(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_folder() -> Path:
    """Where evenface keeps what it can make again."""
    return Path(os.environ.get("EVENFACE_CACHE") or Path.home() / ".cache" / "evenface")

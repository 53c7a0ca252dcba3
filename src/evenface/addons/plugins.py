"""A user's own detectors and add-ons, from installed packages and from files."""

import hashlib
import sys
import traceback
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from evenface.support.errors import UsageError
from evenface.support.files import PathLike
from evenface.support.progress import say

ENTRY_POINT_GROUP = "evenface.plugins"

_last_run: dict[Path, str] = {}


def load_plugins(files: PathLike | Iterable[PathLike] = ()) -> dict[str, str]:
    """Import the installed plugins and run `files`, each once. Returns each file's name and SHA-256."""
    _load_installed()
    hashes: dict[str, str] = {}
    for path in map(Path, files if isinstance(files, Iterable) and not isinstance(files, str) else [files]):
        if not path.is_file():
            raise UsageError(f"There is no plugin file {path}.")
        source = path.read_bytes()
        digest = hashlib.sha256(source).hexdigest()
        if hashes.setdefault(path.name, digest) != digest:
            raise UsageError(f"Two plugin files are named {path.name}. Rename one.")
        if _last_run.get(path.resolve()) != digest:
            _run(path, source, f"evenface_plugin_{digest[:16]}")
            _last_run[path.resolve()] = digest
    return hashes


@cache
def _load_installed() -> None:
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry.load()
        except Exception as error:  # one broken package must not stop the runs that don't use it
            say(f"The installed plugin {entry.name} was left out: {type(error).__name__}: {error}")


def _run(path: Path, source: bytes, name: str) -> None:
    """Run the very bytes that were hashed; importing the file might take stale bytecode."""
    module = sys.modules[name] = ModuleType(name)  # dataclasses and pydantic look their module up
    module.__file__ = str(path)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        del sys.modules[name]
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        where = f" at line {lines[-1]}" if lines else ""
        raise UsageError(f"The plugin {path} failed{where}: {type(error).__name__}: {error}") from error

"""The files under a folder, listed once for every layout to search."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evenface.data.archives import ArchiveTooLarge, Member, list_members
from evenface.media.base import spread
from evenface.media.files import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from evenface.support.errors import EvenfaceError
from evenface.support.progress import track

Row = dict[str, Any]
SETTINGS_FILE = "prepare.json"
VIDEO = "(?:" + "|".join(map(re.escape, sorted(VIDEO_SUFFIXES))) + ")$"
PICTURE = "(?:" + "|".join(map(re.escape, sorted(PICTURE_SUFFIXES))) + ")$"


@dataclass
class Download:
    root: Path
    files: list[str]
    """Absolute, with forward slashes, sorted."""
    frames: int = 32
    """How many to take of a video that comes as pictures."""
    members: dict[str, Member] = field(default_factory=dict)
    """Files in the archives opened so far, by the archive's path and their own."""
    problems: list[Row] = field(default_factory=list)
    """A `path` and a `reason` for each file that can't be used."""

    @classmethod
    def of(cls, root: Path, frames: int) -> "Download":
        download = cls(root.resolve(), [], frames)
        download.files = sorted(track(download._walk(download.root, frozenset()), "Listing files"))
        return download

    def _walk(self, folder: Path, above: frozenset[Path]) -> Iterator[str]:
        # Datasets are often put together from links, so follow them, but not in a circle.
        if (real := folder.resolve()) in above or (folder / SETTINGS_FILE).exists():
            return
        for entry in os.scandir(folder):
            if entry.name.startswith(".") or entry.name == "__MACOSX":
                continue
            path = entry.path.replace(os.sep, "/")
            if (text := path.encode(errors="replace").decode()) != path:
                self.skip(text, "unreadable: Its name is not UTF-8 text. Rename it.")
            elif not entry.is_dir():
                yield path
            elif os.access(path, os.R_OK | os.X_OK):
                yield from self._walk(Path(path), above | {real})
            else:
                self.skip(path, "unreadable: There is no permission to list this folder.")

    def matching(self, pattern: str) -> Iterator[re.Match[str]]:
        """Files whose path has `pattern` in any case. A match's `string` is the whole path."""
        return filter(None, map(re.compile(pattern, re.IGNORECASE).search, self.files))

    def paths(self, pattern: str) -> list[Path]:
        return [Path(match.string) for match in self.matching(pattern)]

    def look_inside(self, archives: Iterable[str]) -> list[str]:
        """The paths of the files in these archives."""
        found: dict[str, Member] = {}
        archives = list(archives)
        for archive in track(archives, "Listing archives", len(archives)):
            try:
                members, damage = list_members(archive)
            except ArchiveTooLarge as error:
                self.skip(archive, f"too_large: {error}")
                continue
            if damage:
                self.skip(archive, f"unreadable: {damage}")
            found |= {f"{archive}/{name}": member for name, member in members.items()}
        self.members |= found
        return list(found)

    def skip(self, path: str, reason: str) -> None:
        self.problems.append({"path": path, "reason": reason})

    def skip_misnamed(self, path: str, form: str) -> None:
        self.skip(path, f"unlabelled: Its name is not of the form {form}.")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise EvenfaceError(f"{path} is not valid JSON ({error}). Download it again.") from None


def first_file(folders: Iterable[Path], name: str) -> Path | None:
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


def spread_frames(numbers: Iterable[int], count: int) -> list[int]:
    """`count` of these frame numbers, spread as a video's frames are sampled."""
    ordered = sorted(numbers)
    return [ordered[place] for place in spread(len(ordered), count)]

"""Finding the pictures that a table lists under its maker's own folders."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from evenface.data import archives
from evenface.data.layouts.download import PICTURE, Download


def locate_pictures(download: Download, listed: Iterable[str]) -> dict[str, str]:
    """Where each listed picture is, for those that are present.

    Names recur across methods and classes, so a shared name is not enough. Either the picture's whole path in the
    download ends the listed path, or all that tells the listed path from the others ends the picture's.
    """
    paths = {given: given.replace("\\", "/") for given in listed}
    places = _places(download)
    by_ending = defaultdict(list)
    for place in places:
        by_ending[_ending(place)].append(place)
    shared = os.path.commonprefix(list(paths.values())).rfind("/") + 1  # noqa: RUF071

    def locate(path: str) -> str | None:
        if os.path.isabs(path) and Path(path).is_file():  # noqa: PTH117
            return path
        endings = (path[slash.end() :] for slash in re.finditer("^|/", path))
        if whole := next((ending for ending in endings if ending in places), None):
            return places[whole]
        deeper = [place for place in by_ending.get(_ending(path), ()) if place.endswith(f"/{path[shared:]}")]
        return places[deeper[0]] if len(deeper) == 1 else None

    found = {path: picture for path in set(paths.values()) if (picture := locate(path))}
    claims = Counter(found.values())
    return {given: found[path] for given, path in paths.items() if claims[found.get(path, "")] == 1}


def _places(download: Download) -> dict[str, str]:
    """Each picture by its path within the download, as it would be with every archive unpacked in place."""
    places = {}
    packed = download.look_inside(file for file in download.files if file.lower().endswith(archives.SUFFIXES))
    start = len(download.root.as_posix().rstrip("/")) + 1
    # Unpacked files come last, to replace their copies in an archive.
    for path in filter(re.compile(PICTURE, re.IGNORECASE).search, [*packed, *download.files]):
        place = path
        if member := download.members.get(path):
            folder, _, name = member.archive.rpartition("/")
            inner, stem = path[len(member.archive) + 1 :], re.sub(r"(?i)\.(tar|tgz)(\.\w+)?$", "", name)
            place = f"{folder}/{inner}" if f"/{stem}/" in f"/{inner}" else f"{folder}/{stem}/{inner}"
        places[place[start:]] = path
    return places


def _ending(path: str) -> str:
    return "/".join(path.rsplit("/", 2)[-2:])

"""Which files a user means."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from evenface.support.files import PathLike

PICTURE_SUFFIXES = frozenset(
    f".{name}"
    for name in (
        "jpg",
        "jpeg",
        "jpe",
        "jfif",
        "mpo",
        "png",
        "apng",
        "webp",
        "avif",
        "heic",
        "heif",
        "hif",
        "tif",
        "tiff",
        "gif",
        "bmp",
    )
)
VIDEO_SUFFIXES = frozenset(
    f".{name}"
    for name in (
        "mp4",
        "m4v",
        "mov",
        "3gp",
        "mkv",
        "webm",
        "avi",
        "mpg",
        "mpeg",
        "ts",
        "mts",
        "m2ts",
        "wmv",
        "flv",
        "ogv",
    )
)
MEDIA_SUFFIXES = PICTURE_SUFFIXES | VIDEO_SUFFIXES


def media_files(paths: PathLike | Iterable[PathLike]) -> Iterator[Path]:
    """The paths in their order, each folder replaced by the pictures and videos under it, sorted by path."""
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if path.is_dir():
            yield from sorted(p for p in path.rglob("[!.]*") if p.suffix.lower() in MEDIA_SUFFIXES)
        else:
            yield path

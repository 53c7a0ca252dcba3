"""Which files a user means."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from evenface.support.files import PathLike

_PICTURES = "jpg jpeg jpe jfif mpo png apng webp avif heic heif hif tif tiff gif bmp jp2 ppm pgm"
_VIDEOS = "mp4 m4v mov 3gp mkv webm avi mpg mpeg vob ts mts m2ts wmv asf flv ogv mxf dv y4m"
PICTURE_SUFFIXES = frozenset(f".{name}" for name in _PICTURES.split())
VIDEO_SUFFIXES = frozenset(f".{name}" for name in _VIDEOS.split())
MEDIA_SUFFIXES = PICTURE_SUFFIXES | VIDEO_SUFFIXES

# JPEG, PNG, GIF, WebP and AVI, the MP4 and HEIF family, Matroska and WebM. Sound shares some of their wrappers.
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF.{4}(WEBP|AVI )|.{4}ftyp(?!M4[ABP])|\x1a\x45\xdf\xa3", re.DOTALL
)


def media_files(paths: PathLike | Iterable[PathLike]) -> Iterator[Path]:
    """The paths in their order, each folder replaced by the pictures and videos under it, sorted by path.

    Hidden files and folders are passed over. A path that names no folder is given as it is, to get its status.
    """
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where access is denied)
            yield from _walk(path, frozenset())
        else:
            yield path


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link back up
        return
    try:
        with os.scandir(folder) as entries:
            # A folder sorts with its slash, as its files' whole paths do.
            names = sorted(entry.name + "/" * _is_folder(entry) for entry in entries)
    except OSError:
        yield folder  # reported as unreadable, not silently left out
        return
    for name in names:
        path = folder / name
        if name.startswith("."):
            continue
        if name.endswith("/"):
            yield from _walk(path, above | {real})
        elif path.suffix.lower() in MEDIA_SUFFIXES or _starts_like_media(path):
            yield path


def _is_folder(entry: os.DirEntry[str]) -> bool:
    with suppress(OSError):
        return entry.is_dir()
    return False


def _starts_like_media(path: Path) -> bool:
    """Downloads and chat exports often have no extension, or one like `.jpg_large`."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return bool(_SIGNATURE.match(file.read(12)))
    return False

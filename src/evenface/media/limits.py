"""What makes a file unusable."""

import stat
from pathlib import Path
from typing import Literal

from evenface.support.errors import EvenfaceError

MAX_PICTURE_PIXELS = 250_000_000  # a 200-megapixel phone photo fits
MAX_FRAME_PIXELS = 70_000_000  # 8192 × 8192 fits


class BadMedia(EvenfaceError):
    """A file that gives no frame."""

    status: Literal["unreadable", "too_large"] = "unreadable"


class TooLarge(BadMedia):
    status = "too_large"


def too_many_pixels(limit: int) -> TooLarge:
    return TooLarge(f"The picture is larger than the limit of {limit // 1_000_000} megapixels.")


def check_pixels(width: int, height: int, limit: int) -> None:
    if width * height > limit:
        raise too_many_pixels(limit)


def check_file(path: Path) -> None:
    """Refuse what isn't a plain file, without opening it: opening a named pipe waits for ever."""
    try:
        found = path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise BadMedia("There is no such file.") from None
    except OSError as error:
        raise BadMedia(f"The file can't be opened: {cause(error)}.") from None
    if stat.S_ISDIR(found.st_mode):
        raise BadMedia("It is a folder that can't be read as one picture or video.")
    if not stat.S_ISREG(found.st_mode):
        raise BadMedia("It is a pipe or a device, not a file. Save its content to a file first.")
    if not found.st_size:
        raise BadMedia("The file is empty.")


def cause(error: Exception) -> str:
    """A library's message as one clause, without the path or the error number."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(text.split()).rstrip(".")

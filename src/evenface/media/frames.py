"""Open any picture or video by its content, whatever its name says."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from evenface.media.base import Frame, Media
from evenface.media.limits import (
    MAX_PICTURE_PIXELS,
    BadMedia,
    TooLarge,
    cause,
    check_file,
    check_pixels,
    too_many_pixels,
)
from evenface.media.pictures import Picture, eight_bits, identify, lift_pillow_limits, upright_rgb
from evenface.media.watchdog import guarded
from evenface.support.files import PathLike

Source = PathLike | bytes | Image.Image | np.ndarray
"""A path, a file's content, or RGB pixels."""


def read_frames(source: Source, *, frames: int = 32, frame_numbers: Sequence[int] | None = None) -> Iterator[Frame]:
    """Upright RGB frames, one at a time: `frames` spread evenly, or `frame_numbers`. Raises BadMedia."""
    with open_media(source) as media:
        yield from media.sample(frames, frame_numbers)


def count_frames(source: Source) -> int:
    """How many frames there are to sample from, 1 in a photo. Decodes none. Raises BadMedia."""
    return guarded(partial(_count_frames, settled(source)))


def _count_frames(source: Source) -> int:
    lift_pillow_limits()
    with open_media(source) as media:
        return media.total


@contextmanager
def open_media(source: Source) -> Iterator[Media]:
    """Whatever goes wrong while the file is open becomes BadMedia."""
    with _as_bad_media():
        source = settled(source)
        if isinstance(source, np.ndarray):
            yield Picture(Image.fromarray(source))
            return
        with BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
            if image := identify(file):
                yield Picture(image)
            else:
                from evenface.media.videos import Video  # PyAV is slow to import

                yield Video(file)


def settled(source: Source) -> Path | bytes | np.ndarray:
    """`source` in a form that means the same in another process: a resolved path, content or 8-bit pixels."""
    with _as_bad_media():
        if isinstance(source, Image.Image):
            source = upright_rgb(source)
        if isinstance(source, np.ndarray):
            return _checked_array(source)
    if isinstance(source, bytes):
        return source
    check_file(Path(source))
    return Path(source).resolve()


def _checked_array(pixels: np.ndarray) -> np.ndarray:
    if not pixels.size or pixels.ndim < 2 or pixels.shape[2:] not in ((), (1,), (3,), (4,)):
        raise BadMedia(f"An array must be height × width, with 1, 3 or 4 channels last, not {pixels.shape}.")
    check_pixels(pixels.shape[1], pixels.shape[0], MAX_PICTURE_PIXELS)
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    return pixels if pixels.dtype == np.uint8 else eight_bits(pixels)


@contextmanager
def _as_bad_media() -> Iterator[None]:
    try:
        yield
    except BadMedia:
        raise
    except Image.DecompressionBombError:
        raise too_many_pixels(2 * (Image.MAX_IMAGE_PIXELS or 0)) from None
    except ImportError as error:
        raise BadMedia(f"A library that it needs could not be loaded: {cause(error)}.") from error
    except PermissionError as error:
        raise BadMedia(f"The file can't be opened: {cause(error)}.") from None
    except Exception as error:  # decoders raise nearly every built-in kind
        if isinstance(error, MemoryError) or "Insufficient memory" in str(error):  # the latter is OpenCV's
            raise TooLarge("There is not enough memory for a picture this large.") from None
        raise BadMedia(f"The file is damaged or cut short: {cause(error)}.") from error

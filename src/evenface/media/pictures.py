"""Still and animated pictures, read by Pillow."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError

from evenface.media.base import Frame, Media, damage_warning, turned
from evenface.media.limits import MAX_PICTURE_PIXELS, check_pixels
from evenface.media.watchdog import still_working

# Named, because some of Pillow's other formats start outside programs.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP", "AVIF", "TIFF", "JPEG2000")
_ANIMATED = {"GIF", "PNG", "WEBP", "AVIF"}
_PAGED = {"TIFF", "HEIF"}  # a phone JPEG's further pictures are only its HDR gain map or its depth
_HEIF_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}
_STRIP_PIXELS = 1_000_000


def lift_pillow_limits() -> None:
    """Replace Pillow's limits, which refuse real photos. They are global, so only a worker does this."""
    Image.MAX_IMAGE_PIXELS = MAX_PICTURE_PIXELS // 2  # Pillow refuses at twice this
    PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # an editor's history runs to megabytes


def identify(file: BinaryIO) -> Image.Image | None:
    """The picture in `file`, not yet decoded, or None if it holds something else."""
    start = file.read(12)
    with suppress(UnidentifiedImageError):
        return Image.open(file, formats=_FORMATS)
    if start[4:8] != b"ftyp" or start[8:] not in _HEIF_BRANDS:
        return None
    from pillow_heif import HeifImageFile

    file.seek(0)
    return HeifImageFile(file)


class Picture(Media):
    def __init__(self, image: Image.Image) -> None:
        check_pixels(*image.size, MAX_PICTURE_PIXELS)
        self._image, self._damaged = image, False
        self.warnings = []
        self.total = self._count() if image.format in _ANIMATED else 1
        self.is_video = self.total > 1
        if image.format in _PAGED and getattr(image, "is_animated", False):
            self.warnings.append("The file holds several pictures. Only its main one was checked.")

    def _count(self) -> int:
        try:
            return int(getattr(self._image, "n_frames", 1))
        except Exception:  # Pillow's readers raise many kinds
            self._damaged = True
            return max(1, self._image.tell())

    def read(self, numbers: Sequence[int]) -> Iterator[Frame]:
        if self.is_video or self._damaged:
            yield from self._animate(set(numbers))
        else:
            pixels = upright_rgb(self._image)
            self._image.close()  # frees Pillow's copy, which is 800 MB for a large photo
            yield Frame(0, None, pixels)

    def _animate(self, wanted: set[int]) -> Iterator[Frame]:
        time, read = 0.0, 0
        for number in range(max(wanted, default=-1) + 1):
            still_working()
            try:
                self._image.seek(number)
                self._image.load()
            except Exception:
                if not read:
                    raise
                self._damaged = True
                break
            if number in wanted:
                read += 1
                yield Frame(number, time, upright_rgb(self._image))
            time += self._image.info.get("duration", 0) / 1000
        if self._damaged:
            self.warnings.append(damage_warning(read, len(wanted)))


def upright_rgb(image: Image.Image) -> np.ndarray:
    check_pixels(*image.size, MAX_PICTURE_PIXELS)
    image.load()  # before the orientation is read: loading a TIFF applies and removes it
    orientation = 1
    with suppress(Exception):  # viewers show a picture with broken metadata as it is stored
        orientation = int(image.getexif().get(ExifTags.Base.Orientation, 1))
    return turned(_rgb(image), orientation in (5, 6, 7, 8), orientation in (2, 3, 6, 7), orientation in (3, 4, 7, 8))


def _rgb(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        return np.dstack([eight_bits(np.asarray(image))] * 3)
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):  # an unusable profile leaves the plain formula
            screen = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, BytesIO(profile), screen, outputMode="RGB") or image
    # In strips, because each conversion of the whole would be another full copy.
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    rows = max(1, _STRIP_PIXELS // max(1, image.width))
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        if image.has_transparency_data:
            # What is invisible turns white. The rest keeps its own colours, which are the evidence.
            rgba = np.asarray(strip.convert("RGBA"))
            pixels[top : top + rows] = np.where(rgba[..., 3:], rgba[..., :3], 255)
        else:
            pixels[top : top + rows] = np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))
    return pixels


def eight_bits(values: np.ndarray) -> np.ndarray:
    """Deep or floating-point samples as bytes. Their range is taken to be 0–1, 0–255 or 0–65,535."""
    if values.dtype.kind in "fb":
        values = np.nan_to_num(values.astype(np.float32))
        values = np.rint(values * 255 if values.max() <= 2 else values)  # filters overshoot 1
    deep = values.max() > 511
    return np.clip(values // 256 if deep else values, 0, 255).astype(np.uint8)

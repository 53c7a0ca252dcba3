"""Ordinary alterations of a wide crop. What is random in one follows from the crop's own pixels."""

import io
import zlib
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Crop = NDArray[np.uint8]


def _random(crop: Crop) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(crop.tobytes()))


def _signed(crop: Crop, size: float, count: int) -> NDArray:
    return size * _random(crop).choice([-1.0, 1.0], count)


def _pixels(values: NDArray) -> Crop:
    return np.rint(values).clip(0, 255).astype(np.uint8)


def _warp(crop: Crop, matrix: NDArray) -> NDArray:
    return cv2.warpAffine(crop, matrix, crop.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def jpeg(crop: Crop, quality: float) -> NDArray:
    Image.fromarray(crop).save(encoded := io.BytesIO(), "JPEG", quality=int(quality))
    return np.array(Image.open(encoded))


def blur(crop: Crop, sigma: float) -> NDArray:
    return cv2.GaussianBlur(crop, (0, 0), sigma)


def hsv(crop: Crop, percent: float) -> NDArray:
    """Saturation and value scaled by ±`percent`, and the hue turned by that share of a right angle."""
    turn, *gains = _signed(crop, percent / 100, 3)
    colours = cv2.cvtColor(crop.astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
    colours[..., 0] = (colours[..., 0] + 90 * turn) % 360
    colours[..., 1:] = np.minimum(colours[..., 1:] * np.add(gains, 1), 1)
    return _pixels(255 * cv2.cvtColor(colours, cv2.COLOR_HSV2RGB))


def brightness_contrast(crop: Crop, percent: float) -> NDArray:
    brightness, contrast = 1 + _signed(crop, percent / 100, 2)
    return _pixels(brightness * crop.mean() + contrast * (crop - crop.mean()))


def rotation(crop: Crop, degrees: float) -> NDArray:
    centre = ((crop.shape[1] - 1) / 2, (crop.shape[0] - 1) / 2)
    return _warp(crop, cv2.getRotationMatrix2D(centre, _signed(crop, degrees, 1)[0], 1))


def downscale(crop: Crop, factor: float) -> NDArray:
    small = cv2.resize(crop, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, crop.shape[1::-1])


def noise(crop: Crop, sigma: float) -> NDArray:
    return _pixels(crop + sigma * _random(crop).standard_normal(crop.shape, np.float32))


def _shift(crop: Crop) -> NDArray:
    return _warp(crop, np.array([[1, 0, round(0.02 * crop.shape[1])], [0, 1, 0]], float))


#: Each alteration and its five levels, mildest first.
ALTERATIONS: dict[Callable[[Crop, float], Crop], tuple[float, ...]] = {
    jpeg: (90, 70, 50, 35, 20),
    blur: (0.5, 1, 2, 3, 4),
    hsv: (5, 10, 20, 30, 40),
    brightness_contrast: (10, 20, 30, 40, 50),
    rotation: (5, 10, 15, 20, 30),
    downscale: (2, 3, 4, 6, 8),
    noise: (2, 5, 10, 15, 25),
}

#: Edits that should change no verdict.
HARMLESS_EDITS: tuple[Callable[[Crop], Crop], ...] = (
    lambda crop: np.ascontiguousarray(crop[:, ::-1]),
    lambda crop: jpeg(crop, 90),
    _shift,
    lambda crop: _pixels(crop * 1.1),
)

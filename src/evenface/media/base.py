"""What pictures and videos have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np


class Frame(NamedTuple):
    number: int
    time: float | None
    """Seconds from the first frame; None in a still picture."""
    pixels: np.ndarray
    """Upright RGB, uint8."""


class Media(ABC):
    """An open picture or video of `total` frames. Reading it may add to `warnings`."""

    total: int
    is_video: bool
    warnings: list[str]

    @abstractmethod
    def read(self, numbers: Sequence[int]) -> Iterator[Frame]:
        """The frames with these rising numbers, one at a time, without those that are damaged."""

    def sample(self, count: int, numbers: Sequence[int] | None = None) -> Iterator[Frame]:
        """`count` frames spread evenly, or those of `numbers` that a video has."""
        if numbers is None or not self.is_video:
            numbers = spread(self.total, count)
        return self.read(sorted({int(number) for number in numbers if 0 <= number < self.total}))


def spread(total: int, count: int) -> list[int]:
    """`count` frame numbers from the first to the last of `total`, or all of them if there are fewer."""
    count = min(count, total)
    return [step * (total - 1) // max(1, count - 1) for step in range(count)]


def damage_warning(read: int, wanted: int) -> str:
    return f"The file is damaged or cut short. It was judged on what could be read: {read} of {wanted} sampled frames."


def turned(pixels: np.ndarray, transpose: bool, flip_x: bool, flip_y: bool) -> np.ndarray:
    """Any of the eight orientations: first swap the axes, then mirror along each."""
    if transpose:
        pixels = cv2.transpose(pixels)
    if flip_x or flip_y:
        pixels = cv2.flip(pixels, -1 if flip_x and flip_y else int(flip_x))
    return pixels

"""A decoded video frame as a player would show it."""

import threading

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter
from av.video.stream import VideoStream

from evenface.media.base import turned
from evenface.media.limits import MAX_FRAME_PIXELS, check_pixels

_HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_MOST_STRETCH = 4


class _Converters(threading.local):
    """Kept from video to video, and apart, because the tables for HDR take over a second to build."""

    def __init__(self) -> None:
        self.ordinary, self.hdr = VideoReformatter(), VideoReformatter()


_converters = _Converters()


class Display:
    def __init__(self, stream: VideoStream, first: VideoFrame) -> None:
        aspect = float(stream.sample_aspect_ratio or 1)
        self._aspect = aspect if 1 / _MOST_STRETCH <= aspect <= _MOST_STRETCH else 1
        # `frame.rotation` misreads mirroring. The matrix sends (x, y) to (ax + cy, bx + dy).
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self._turn = (True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)

    def pixels(self, frame: VideoFrame) -> np.ndarray:
        # Non-square pixels stretch one side, and never shrink the other: that would lose detail.
        size = round(frame.width * max(1, self._aspect)), round(frame.height / min(1, self._aspect))
        check_pixels(*size, MAX_FRAME_PIXELS)
        hdr = frame.color_trc in _HDR
        converter = _converters.hdr if hdr else _converters.ordinary
        pixels: np.ndarray = converter.reformat(
            frame,
            format="rgb24",
            dst_color_trc=ColorTrc.BT709 if hdr else None,
            dst_color_primaries=ColorPrimaries.BT709 if hdr else None,
            threads=1,
        ).to_ndarray()
        if self._aspect != 1:
            pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)
        return turned(pixels, *self._turn)

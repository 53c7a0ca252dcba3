"""The one wide crop that every model cuts its window from."""

import cv2
import numpy as np

CROP_SIDE = 384
_MARGIN = 1.3
_ARCFACE_112 = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
#: Where the eyes, the nose tip and the mouth's corners lie in the crop, the picture's left first.
TEMPLATE = (CROP_SIDE * (_ARCFACE_112 / 112 + (_MARGIN - 1) / 2) / _MARGIN).astype(np.float32)

# Bilinear sampling alone starts to alias below this scale.
_ALIASING_SCALE = 0.8


def wide_crop(pixels: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The aligned crop of the face with these five points, and where they lie in it."""
    matrix = similarity(points, TEMPLATE)
    return warp(pixels, matrix, CROP_SIDE), move_points(points, matrix)


def warp_mask(mask: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A grey or colour mask of the whole frame, aligned like its crop, as 0 and 255."""
    warped = warp(mask.astype(np.uint8, copy=False), similarity(points, TEMPLATE), CROP_SIDE)
    return (np.atleast_3d(warped).max(axis=2) > 1).astype(np.uint8) * 255


def as_wide_crop(pixels: np.ndarray) -> np.ndarray:
    """A crop made elsewhere, centred in the wide crop's square without stretching."""
    height, width = pixels.shape[:2]
    scale = CROP_SIDE / max(height, width)
    centre = (np.array([width, height]) - 1) / 2
    return warp(pixels, np.c_[scale * np.eye(2), (CROP_SIDE - 1) / 2 - scale * centre], CROP_SIDE)


def similarity(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The 2×3 rotation, scale and shift that take `points` nearest to `targets` in least squares."""
    source, target = (np.asarray(p, np.float64) @ (1, 1j) for p in (points, targets))
    centred = source - source.mean()
    turn = np.vdot(centred, target) / np.vdot(centred, centred)
    shift = target.mean() - turn * source.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def move_points(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (np.asarray(points) @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32)


def warp(pixels: np.ndarray, matrix: np.ndarray, side: int, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
    """A square of `pixels` under a similarity transform, antialiased."""
    scale = float(np.hypot(*matrix[:, 0]))
    corners = move_points(side * np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), cv2.invertAffineTransform(matrix))
    size = np.array(pixels.shape[1::-1])
    reach = 2 + 2 / scale
    start = np.clip(corners.min(axis=0) - reach, 0, size - 1).astype(int)
    stop = np.clip(corners.max(axis=0) + reach, start + 1, size).astype(int)
    region = pixels[start[1] : stop[1], start[0] : stop[0]]
    step = np.ones(2)
    if scale < _ALIASING_SCALE:
        region, step = shrink(region, scale)
    from_region = np.c_[matrix[:, :2] * step, matrix[:, :2] @ (start + (step - 1) / 2) + matrix[:, 2]]
    return cv2.warpAffine(region, from_region, (side, side), borderMode=border)


def shrink(pixels: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """`pixels` averaged down by about `scale`, and how many old pixels a new one spans in x and y."""
    size = np.array(pixels.shape[1::-1])
    new_size = np.maximum(1, np.rint(size * scale)).astype(int)
    return cv2.resize(pixels, new_size.tolist(), interpolation=cv2.INTER_AREA), size / new_size

"""Find the faces in a picture: a quick search of shrunk copies, then a close look at each candidate.

The close look always sees the face upright and at one size, so the five points don't depend on
how large the picture is or where in it the face lies.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from evenface.faces.align import move_points, shrink, warp
from evenface.faces.yunet import Network, face_weights

__all__ = ["Face", "face_weights", "find_faces"]

_OVERVIEW_SIDE, _OVERVIEW_PADDING = 80, 24
_CLOSE_SIDE, _CLOSE_FACE = 160, 100
_CONFIRMED = 0.6


@dataclass(frozen=True)
class Face:
    centre: np.ndarray
    size: np.ndarray
    points: np.ndarray
    confidence: float


def find_faces(pixels: np.ndarray, network: Network, search_side: int = 1280) -> list[Face]:
    """Every face, the largest first. Small ones are sought in a copy at most `search_side` pixels long."""
    longest = max(pixels.shape[:2])
    detail_side = min(longest / 2, search_side)
    candidates = _search(pixels, network, _OVERVIEW_SIDE / longest, _OVERVIEW_PADDING)
    if detail_side > 1.5 * _OVERVIEW_SIDE:
        candidates += _search(pixels, network, detail_side / longest, 0)
    elif not candidates:
        candidates = _search(pixels, network, 2 * _OVERVIEW_SIDE / longest, 2 * _OVERVIEW_PADDING)
    faces: list[Face] = []
    for candidate in sorted(candidates, key=lambda face: -face.confidence):
        if not _repeats(candidate, faces):
            face = _look_closely(pixels, network, candidate)
            if face and not _repeats(face, faces):
                faces.append(face)
    return sorted(faces, key=lambda face: -face.size.prod())


def _search(pixels: np.ndarray, network: Network, scale: float, padding: int) -> list[Face]:
    small, step = shrink(pixels, scale)
    bottom, right = (padding + -(side + 2 * padding) % 32 for side in small.shape[:2])
    padded = cv2.copyMakeBorder(small, padding, bottom, padding, right, cv2.BORDER_CONSTANT)
    back = np.c_[np.diag(step), (0.5 - padding) * step - 0.5]
    return [_face(row, back) for row in network(padded)]


def _look_closely(pixels: np.ndarray, network: Network, candidate: Face) -> Face | None:
    down = candidate.points[3:].mean(axis=0) - candidate.points[:2].mean(axis=0)
    roll = -np.degrees(np.arctan2(*down))
    matrix = cv2.getRotationMatrix2D(candidate.centre.tolist(), roll, _CLOSE_FACE / candidate.size.max())
    matrix[:, 2] += (_CLOSE_SIDE - 1) / 2 - candidate.centre
    close, back = warp(pixels, matrix, _CLOSE_SIDE, cv2.BORDER_CONSTANT), cv2.invertAffineTransform(matrix)
    # The network's points are noisy and lean to one side; the mirror image's lean to the other.
    best = []
    for rows in (network(close), _unmirrored(network(cv2.flip(close, 1)))):
        matches = [row for row in rows if _repeats(_face(row, back), [candidate])]
        best += sorted(matches, key=lambda row: row[14])[-1:]
    face = _face(np.mean(best, axis=0), back) if best else None
    return face if face and face.confidence >= _CONFIRMED else None


def _unmirrored(rows: np.ndarray) -> np.ndarray:
    rows = rows[:, [0, 1, 2, 3, 6, 7, 4, 5, 8, 9, 12, 13, 10, 11, 14]]
    rows[:, 0] += rows[:, 2]
    across = [0, 4, 6, 8, 10, 12]
    rows[:, across] = _CLOSE_SIDE - 1 - rows[:, across]
    return rows


def _face(row: np.ndarray, back: np.ndarray) -> Face:
    return Face(
        centre=move_points(row[:2] + row[2:4] / 2, back),
        size=np.maximum(row[2:4], 1) * np.hypot(*back[:, :2]),
        points=move_points(row[4:14].reshape(5, 2), back),
        confidence=float(row[14]),
    )


def _repeats(face: Face, others: list[Face]) -> bool:
    """Whether one of `others` shares over half of the smaller box with `face`."""
    if not others:
        return False
    centres, sizes = np.array([o.centre for o in others]), np.array([o.size for o in others])
    shared = np.clip((sizes + face.size) / 2 - abs(centres - face.centre), 0, np.minimum(sizes, face.size))
    return bool((shared.prod(axis=1) > np.minimum(sizes.prod(axis=1), face.size.prod()) / 2).any())

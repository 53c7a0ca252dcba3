"""Find the faces in a picture: a quick search of shrunk copies, then a close look at each candidate.

The close look always sees the face upright and at one size, so the five points don't depend on
how large the picture is or where in it the face lies.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from evenface.faces.align import move_points, shrink, warp
from evenface.faces.yunet import Network, face_weights
from evenface.media.watchdog import still_working

__all__ = ["Face", "face_weights", "find_faces"]

_OVERVIEW_SIDE, _OVERVIEW_PADDING = 80, 24
_TILE, _OVERLAP, _CROWDED = 1280, 128, 128
# Small faces are sought at half size up to this side, and beyond it at no less than this scale.
_THOROUGH, _QUICK = (1280, 0.35), (256, 0.3)
_CLOSE_SIDE, _CLOSE_FACE = 160, 100
_CONFIRMED = 0.6
_STRONG_TILT, _SETTLED_TILT, _MOST_TURNS = 15, 4, 4


@dataclass(frozen=True)
class Face:
    centre: np.ndarray
    size: np.ndarray
    points: np.ndarray
    confidence: float

    @property
    def roll(self) -> float:
        """The head's tilt in degrees, clockwise."""
        down = self.points[3:].mean(axis=0) - self.points[:2].mean(axis=0)
        return -float(np.degrees(np.arctan2(*down)))


def find_faces(pixels: np.ndarray, network: Network, *, quick: bool = False) -> list[Face]:
    """Every face, the largest first. `quick` misses more of those under 50 pixels wide."""
    faces: list[Face] = []
    for candidate in sorted(_candidates(pixels, network, quick), key=lambda face: -face.confidence):
        still_working()
        if not _repeats(candidate, faces):
            face = _confirm(pixels, network, candidate)
            if face and not _repeats(face, faces):
                faces.append(face)
    return sorted(faces, key=lambda face: -face.size.prod())


def _candidates(pixels: np.ndarray, network: Network, quick: bool) -> list[Face]:
    """The network sees faces of about 10 to 300 pixels, so a picture is searched at several sizes."""
    longest = max(pixels.shape[:2])

    def search(source: np.ndarray, side: float, padding: int = 0) -> tuple[np.ndarray, list[Face]]:
        small = shrink(source, side / max(source.shape[:2]))[0]
        return small, list(_search(small, np.divide(pixels.shape, small.shape)[1::-1], network, padding))

    usual_side, least_scale = _QUICK if quick else _THOROUGH
    side = max(min(longest / 2, usual_side), longest * least_scale)
    if side <= 1.5 * _OVERVIEW_SIDE:
        # A face that fills the picture is missed without padding.
        overview = search(pixels, _OVERVIEW_SIDE, _OVERVIEW_PADDING)[1]
        return overview or search(pixels, 2 * _OVERVIEW_SIDE, 2 * _OVERVIEW_PADDING)[1]
    small, found = search(pixels, side)
    while side > _TILE:
        side /= 6
        small, larger = search(small, side)
        found += larger
    # Shrinking the last copy is cheaper, but blurs unless that copy is much larger than the overview.
    return search(small if side > 3 * _OVERVIEW_SIDE else pixels, _OVERVIEW_SIDE, _OVERVIEW_PADDING)[1] + found


def _search(small: np.ndarray, step: np.ndarray, network: Network, padding: int) -> Iterator[Face]:
    """Faces in a copy whose pixels each span `step`, tile by tile to bound the network's memory."""
    tiles = _tiles(small, np.zeros(2), _TILE)
    while tiles:
        still_working()
        tile, origin = tiles.pop(0)
        bottom, right = (padding + -(side + 2 * padding) % 32 for side in tile.shape[:2])
        rows = network(cv2.copyMakeBorder(tile, padding, bottom, padding, right, cv2.BORDER_CONSTANT))
        if len(rows) > _CROWDED and max(tile.shape) > _TILE // 2:
            tiles += _tiles(tile, origin, _TILE // 2)  # yuface reports only so many faces at a time
        else:
            back = np.c_[np.diag(step), (origin + 0.5 - padding) * step - 0.5]
            yield from (_face(row, back) for row in rows)


def _tiles(pixels: np.ndarray, origin: np.ndarray, side: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Overlapping squares that cover `pixels`, each with the x and y of its corner."""
    starts = (range(0, max(1, length - _OVERLAP), side - _OVERLAP) for length in pixels.shape[:2])
    return [(pixels[y : y + side, x : x + side], np.add(origin, (x, y))) for y, x in product(*starts)]


def _confirm(pixels: np.ndarray, network: Network, candidate: Face) -> Face | None:
    face = _look_closely(pixels, network, candidate)
    # The network sees only part of a strong tilt, so such a face is set upright in steps.
    for _ in range(_MOST_TURNS):
        if not face or abs(face.roll) < _STRONG_TILT or abs(face.roll - candidate.roll) < _SETTLED_TILT:
            break
        candidate, face = face, _look_closely(pixels, network, face) or face
    return face


def _look_closely(pixels: np.ndarray, network: Network, candidate: Face) -> Face | None:
    zoom = _CLOSE_FACE / candidate.size.max()
    matrix = cv2.getRotationMatrix2D(candidate.centre.tolist(), candidate.roll, zoom)
    matrix[:, 2] += (_CLOSE_SIDE - 1) / 2 - candidate.centre
    close, back = warp(pixels, matrix, _CLOSE_SIDE, cv2.BORDER_CONSTANT), cv2.invertAffineTransform(matrix)
    # The network's points are noisy and lean to one side; the mirror image's lean to the other.
    best = []
    for mirrored in (False, True):
        rows = _unmirrored(network(cv2.flip(close, 1))) if mirrored else network(close)
        matches = [row for row in rows if _repeats(_face(row, back), [candidate])]
        best += sorted(matches, key=lambda row: row[14])[-1:]
        if not best:
            return None
    face = _face(np.mean(best, axis=0), back)
    return face if face.confidence >= _CONFIRMED else None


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

"""What a scan says of a file and of each face in it."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

from evenface.faces.extract import Status

Verdict = Literal["suspect", "no_sign", "inconclusive"]
Box = tuple[int, int, int, int]
"""Left, top, width and height, in pixels of the upright picture."""


@dataclass(frozen=True)
class Moment:
    """One face in one frame of a video."""

    frame: int
    time: float | None
    box: Box
    score: float


@dataclass(frozen=True)
class FaceResult:
    """A face in a photo, or one person's track through a video."""

    box: Box
    verdict: Verdict
    """By the face's own p-value. Only the file's verdict allows for the number of faces."""
    kind: str | None
    """`altered` or `generated`, for a suspect face and a model that tells them apart."""
    score: float
    p_value: float
    frames: int
    reason: str | None = None
    timeline: list[Moment] = field(default_factory=list)


@dataclass(frozen=True)
class FacePictures:
    """JPEG files of a face in its highest-scoring frame."""

    face: bytes
    heatmap: bytes | None = None
    reconstruction: bytes | None = None
    residual: bytes | None = None


@dataclass(frozen=True)
class Pictures:
    frames: dict[int, bytes]
    """JPEG files by frame number. A photo is frame 0."""
    faces: list[FacePictures]
    sha256: str | None


@dataclass(frozen=True)
class Coverage:
    """How much of a file was looked at."""

    size: tuple[int, int] = (0, 0)
    is_video: bool = False
    frames_sampled: int = 0
    frames_total: int = 0


@dataclass(frozen=True, kw_only=True)
class Record:
    """The object that `scan --json` prints and that the server returns."""

    path: str | None
    """None for a picture that was given in memory."""
    status: Status
    verdict: Verdict | None = None
    score: float | None = None
    p_value: float | None = None
    false_alarm_rate: float
    model: str
    reason: str | None = None
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    faces: list[FaceResult] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class FileResult(Record):
    coverage: Coverage = field(default=Coverage(), repr=False)
    pictures: Pictures | None = field(default=None, repr=False)
    """Present when a report or an explanation was asked for."""

    @property
    def failed(self) -> bool:
        return self.status in ("unreadable", "too_large")

    @property
    def outcome(self) -> str:
        """The verdict, or the status that stands in its place."""
        return self.verdict or self.status

    @property
    def judged_faces(self) -> list[FaceResult]:
        return [face for face in self.faces if face.verdict != "inconclusive"]

    def to_json(self) -> str:
        return json.dumps({entry.name: getattr(self, entry.name) for entry in fields(Record)}, default=asdict)

    def to_dict(self) -> dict[str, Any]:
        return json.loads(self.to_json())

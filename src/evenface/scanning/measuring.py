"""From files to the logits of their faces, with several files sharing a batch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from evenface.faces.extract import FileFaces, extract_faces
from evenface.faces.finder import face_weights
from evenface.model.calibration import DEFAULT_RATE, check_rate_range
from evenface.scanning.quality import track_flaw
from evenface.scanning.read_ahead import ReadAhead
from evenface.support.errors import UsageError
from evenface.support.files import PathLike
from evenface.support.pool import ordered_map

if TYPE_CHECKING:
    from evenface.model.model import Model

Source = str | bytes | Image.Image | NDArray[np.uint8]

CROPS_AHEAD = 512
"""About 230 MB: what the decoders may get ready while the model loads or works."""
PICTURE_WEIGHT = 16
"""A whole picture in memory counts as this many crops."""


@dataclass(frozen=True)
class ScanSettings:
    false_alarm_rate: float = DEFAULT_RATE
    frames: int = 32
    face_model: PathLike | None = None
    pictures: bool = False
    explain: bool = False

    def __post_init__(self) -> None:
        check_rate_range(self.false_alarm_rate)
        if self.frames < 1:
            raise UsageError(f"At least one frame must be sampled, not {self.frames}.")


@dataclass(frozen=True)
class Found:
    """A file's faces, before the network has seen them."""

    source: Source | None
    """A picture given in memory is kept only if it will be shown."""
    faces: FileFaces
    flaws: list[str | None]
    """For each track, why it can't be judged."""

    @property
    def path(self) -> str | None:
        return self.source if isinstance(self.source, str) else None

    @property
    def weight(self) -> int:
        """How many crops it holds. A file with none counts as one, so that a queue of them is bounded too."""
        crops = sum(len(track.sightings) for track in self.faces.tracks)
        return max(1, crops) + (0 if isinstance(self.source, str | None) else PICTURE_WEIGHT)


@dataclass(frozen=True)
class TrackLogits:
    frames: NDArray[np.float32]
    kinds: NDArray[np.float32] | None
    """For each frame: altered, generated."""

    @property
    def mean(self) -> float:
        return float(self.frames.mean())


@dataclass(frozen=True)
class Measured:
    found: Found
    tracks: list[TrackLogits]


def find(source: Source, settings: ScanSettings) -> Found:
    faces = extract_faces(source, frames=settings.frames, face_model=settings.face_model)
    kept = source if isinstance(source, str) or settings.pictures or settings.explain else None
    return Found(kept, faces, [track_flaw(track) for track in faces.tracks])


def find_ahead(sources: Iterable[Source], settings: ScanSettings) -> ReadAhead[Found]:
    """Start finding faces now, on other threads. Needs no torch, so it can run while that is imported."""
    face_weights(settings.face_model)
    return ReadAhead(_find_each(sources, settings), lambda file: file.weight, CROPS_AHEAD)


def _find_each(sources: Iterable[Source], settings: ScanSettings) -> Iterator[Found]:
    # Taken as they have arrived, so that a pause in a stream doesn't hold back the files before it.
    with ReadAhead(sources, lambda source: 1 if isinstance(source, str) else PICTURE_WEIGHT, CROPS_AHEAD) as arrived:
        for batch in arrived.batches(CROPS_AHEAD, patience=0):
            yield from ordered_map(partial(find, settings=settings), batch)


def measure(files: Sequence[Found], model: "Model") -> list[Measured]:
    crops = [sighting.crop for file in files for track in file.faces.tracks for sighting in track.sightings]
    if not crops:
        return [Measured(file, []) for file in files]
    scores = model.score(crops)
    measured, start = [], 0
    for file in files:
        tracks = []
        for track in file.faces.tracks:
            own = slice(start, start := start + len(track.sightings))
            kinds = None if scores.kind_logits is None else scores.kind_logits[own]
            tracks.append(TrackLogits(scores.logits[own], kinds))
        measured.append(Measured(file, tracks))
    return measured


def measure_all(found: ReadAhead[Found], model: "Model") -> Iterator[Measured]:
    for batch in found.batches(model.batch_size):
        yield from measure(batch, model)

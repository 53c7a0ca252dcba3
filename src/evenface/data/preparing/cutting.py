"""One file's job: the crops of one person, as PNGs. It writes nothing, so it can run on any machine."""

import hashlib
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import cv2
import numpy as np

from evenface.data.crops import encode_png
from evenface.faces.align import TEMPLATE, as_wide_crop, warp_mask
from evenface.faces.extract import Sighting, Track, extract_faces
from evenface.media.frames import Source, count_frames, read_frames
from evenface.media.limits import BadMedia
from evenface.media.pictures import lift_pillow_limits
from evenface.media.watchdog import guarded
from evenface.support.files import file_sha256

# The middle of an aligned crop, from the eyes to the mouth. A neighbour's face shows only at the edges.
FEATURES = np.s_[int(TEMPLATE[0, 1]) : int(TEMPLATE[3, 1]) + 20, int(TEMPLATE[0, 0]) : int(TEMPLATE[1, 0])]
LEAST_COVER = 0.05
FACE_SHARE = 0.55
"""About how much of a crop's width the face takes, for crops made elsewhere, which come without a box."""


@dataclass(frozen=True)
class Job:
    path: str
    frames: int
    frame_numbers: tuple[int, ...] | None = None
    mask: str = ""
    """Marks the altered face."""
    mask_is_own: bool = True
    """False for a genuine video, which takes its fake's mask to show the same person."""
    cropped: bool = False
    face_model: str | None = None
    content: bytes | None = None
    """The file itself, if it is in an archive."""


@dataclass
class Cut:
    """What became of a file."""

    status: str = "ok"
    reason: str = ""
    faces: list[dict[str, Any]] = field(default_factory=list)
    """A manifest's prepared columns for each crop. `path` and `mask` hold the pictures until they are stored."""


def cut_faces(job: Job) -> Cut:
    source = job.path if job.content is None else job.content
    try:
        cut = _keep_crop(job, source) if job.cropped else _find_face(job, source)
    except BadMedia as bad:
        return Cut(bad.status, str(bad))
    if cut.faces:
        digest = hashlib.sha256(source).hexdigest() if isinstance(source, bytes) else file_sha256(source)
        cut.faces = [face | {"hash": digest, "aligned": not job.cropped} for face in cut.faces]
    return cut


def video_length(path: str) -> int:
    """The number of frames, or 0 if the file can't be read."""
    try:
        return count_frames(path)
    except BadMedia:
        return 0


def _find_face(job: Job, source: Source) -> Cut:
    found = extract_faces(source, frames=job.frames, frame_numbers=job.frame_numbers, face_model=job.face_model)
    if found.status != "ok":
        return Cut(found.status, found.error or "No face was found.")
    sightings = [(person, seen) for person, track in enumerate(found.tracks) for seen in track.sightings]
    masks: dict[int, bytes] | None = None
    if job.mask and (job.mask_is_own or len(found.tracks) > 1):
        places = [(seen.frame, seen.points) for _, seen in sightings]
        try:
            masks = guarded(partial(_masks_of_marked_faces, job.mask, places, found.size))
        except BadMedia as bad:
            if job.mask_is_own:
                return Cut(bad.status, f"Its mask {job.mask} can't be used. {bad}")
        if masks == {} and job.mask_is_own:
            return Cut("no_face", "Its mask marks none of the faces found.")
    if masks and job.mask_is_own:
        kept = [(*sightings[place], mask) for place, mask in masks.items()]
    else:
        person = int(np.bincount([sightings[place][0] for place in masks]).argmax()) if masks else 0
        kept = [(*face, b"") for face in _followed(found.tracks, person)]
    return Cut(reason=" ".join(found.warnings), faces=[_row(*face, len(found.tracks)) for face in kept])


def _followed(tracks: list[Track], person: int) -> list[tuple[int, Sighting]]:
    """A track, continued by any that is in the same place at other times: between distant frames, tracks break."""
    kept = {seen.frame: (person, seen) for seen in tracks[person].sightings}
    x, y, width, height = np.median([seen.box for seen in tracks[person].sightings], axis=0)
    for other, track in enumerate(tracks):
        nose = np.median([seen.points[2] for seen in track.sightings], axis=0)
        in_place = x <= nose[0] <= x + width and y <= nose[1] <= y + height
        if in_place and not any(seen.frame in kept for seen in track.sightings):
            kept |= {seen.frame: (other, seen) for seen in track.sightings}
    return [kept[frame] for frame in sorted(kept)]


def _masks_of_marked_faces(
    path: str, faces: list[tuple[int, np.ndarray]], size: tuple[int, int]
) -> dict[int, bytes] | None:
    """For each frame, the face (a frame number and five points) that the mask covers most, with its aligned mask.

    None if the mask marks nothing at all.
    """
    lift_pillow_limits()
    marked, blank = {}, True
    for frame in read_frames(path, frame_numbers=[number for number, _ in faces]):
        mask = _binary(frame.pixels)
        blank = blank and not mask.any()
        mask = cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST)
        aligned = {i: warp_mask(mask, points) for i, (number, points) in enumerate(faces) if number == frame.number}
        cover = {i: float(np.mean(each[FEATURES] > 0)) for i, each in aligned.items()}
        if cover and cover[best := max(cover, key=cover.__getitem__)] >= LEAST_COVER:
            marked[best] = encode_png(aligned[best])
    return None if blank else marked


def _binary(pixels: np.ndarray) -> np.ndarray:
    """Marked pixels as 255. A 1 is compression noise, unless the mask holds just 0 and 1."""
    grey = cv2.max(cv2.max(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    return (grey > int(grey.max() > 1)).astype(np.uint8) * 255


def _keep_crop(job: Job, source: Source) -> Cut:
    width, crop = guarded(partial(_as_crop, source))
    mask = encode_png(_binary(guarded(partial(_as_crop, job.mask))[1])) if job.mask else b""
    size = round(width * FACE_SHARE)
    seen = Sighting(0, None, (0, 0, size, size), TEMPLATE, 1.0, crop, TEMPLATE)
    return Cut(faces=[_row(0, seen, mask, 1) | {"box": ""}])


def _as_crop(source: Source) -> tuple[int, np.ndarray]:
    lift_pillow_limits()
    [frame] = read_frames(source, frames=1)
    return max(frame.pixels.shape[:2]), as_wide_crop(frame.pixels)


def _row(person: int, seen: Sighting, mask: bytes, people: int) -> dict[str, Any]:
    return {
        "path": encode_png(seen.crop),
        "frame": int(seen.frame),
        "face": person,
        "faces": people,
        "box": " ".join(map(str, seen.box)),
        "face_size": int(seen.box[2]),
        "points": " ".join(f"{value:.2f}" for value in np.ravel(seen.crop_points)),
        "mask": mask,
    }

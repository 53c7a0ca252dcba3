"""A worker's job: one file in, the crops of one face out. It writes nothing and imports no table library."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evenface.data.crops import encode_png
from evenface.faces.extract import extract_faces
from evenface.support.files import file_sha256


@dataclass(frozen=True)
class Job:
    path: str
    frames: int
    face_model: str | None = None


@dataclass
class Cut:
    """What became of a file."""

    status: str = "ok"
    reason: str = ""
    faces: list[dict[str, Any]] = field(default_factory=list)
    """A manifest's prepared columns for each crop. `path` and `mask` hold the pictures until they are stored."""


def cut_faces(job: Job) -> Cut:
    found = extract_faces(job.path, frames=job.frames, face_model=job.face_model)
    if found.status != "ok":
        return Cut(found.status, found.error or "No face was found.")
    shared = {"hash": file_sha256(job.path), "face": 0, "faces": len(found.tracks), "aligned": True}
    return Cut(
        faces=[
            shared
            | {
                "path": encode_png(seen.crop),
                "frame": int(seen.frame),
                "box": " ".join(str(int(value)) for value in seen.box),
                "face_size": int(seen.box[2]),
                "points": " ".join(f"{value:.2f}" for value in np.ravel(seen.crop_points)),
                "mask": "",
            }
            for seen in found.tracks[0].sightings
        ]
    )

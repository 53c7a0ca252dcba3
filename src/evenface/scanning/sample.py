"""A public-domain portrait, and a forgery made from it."""

from pathlib import Path

import cv2
import matplotlib
import numpy as np
from numpy.typing import NDArray

from evenface.data.pseudo_fakes import forge
from evenface.faces.align import TEMPLATE, similarity
from evenface.faces.extract import extract_faces
from evenface.faces.tracks import Sighting
from evenface.media.frames import read_frames
from evenface.support.errors import EvenfaceError
from evenface.support.files import PathLike

Pixels = NDArray[np.uint8]

SEED = 2
"""Gives a forgery that a reader can see."""


def sample_pair(face_model: PathLike | None = None) -> dict[str, Pixels]:
    """The US Navy's portrait of Grace Hopper, which comes with Matplotlib, as it is and forged."""
    (photo,) = read_frames(Path(matplotlib.get_data_path(), "sample_data", "grace_hopper.jpg"))
    genuine = photo.pixels
    found = extract_faces(genuine, face_model=face_model)
    if not found.tracks:
        raise EvenfaceError(f"The face finder found no face in the sample photo. {found.error or ''}".strip())
    return {"genuine sample": genuine, "forged sample": forge_in_place(genuine, found.tracks[0].sightings[0])}


def forge_in_place(picture: Pixels, face: Sighting) -> Pixels:
    """`picture` with one face swapped for its own mirror image. No pixel outside the forgery's mask changes."""
    forgery = forge("swap", face.crop, face.crop_points, np.random.default_rng(SEED))
    back, size = cv2.invertAffineTransform(similarity(face.points, TEMPLATE)), picture.shape[1::-1]
    forged = cv2.warpAffine(forgery.fake, back, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    # The forgery is blended already, so this only has to hide the edge of the resampled patch.
    share = np.minimum(1, 10 * cv2.warpAffine(forgery.mask, back, size))
    return cv2.blendLinear(forged, picture, share, 1 - share).astype(np.uint8)

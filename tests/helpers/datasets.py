"""Tiny prepared datasets, drawn rather than searched for."""

import hashlib
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from evenface.data.crops import encode_png
from evenface.data.tables import write_table
from evenface.faces.align import CROP_SIDE, TEMPLATE

MASK_BOX = np.s_[150:310, 120:264]


def prepared_manifest(
    folder, *, people=None, methods=("swap", "reenact"), frames=2, dataset="toy", masks=False, seed=0
):
    """Write a prepared folder and give its manifest's path.

    `people` maps each split to a number of people (`{"": 8}` leaves the split blank). Each person has one real
    video and, for each method, a fake of it, of `frames` frames each. A fake has stripes over the face, so a
    detector can learn it. `gender` and `race` are groups, and any four people in a row cover every pairing.
    """
    people = {"train": 4, "val": 2, "test": 2} if people is None else people
    rng = np.random.default_rng(seed)
    rows = []
    for person, split in enumerate(split for split, count in people.items() for _ in range(count)):
        source = f"{person:03}"
        look = rng.integers(60, 190, (6, 6, 3))
        stills = [(look + rng.integers(-12, 12, look.shape)).astype(np.uint8) for _ in range(frames)]
        for number, method in enumerate(("", *methods)):
            video = f"{method}/{source}" if method else source
            for frame, still in enumerate(stills):
                crop = cv2.resize(still, (CROP_SIDE, CROP_SIDE))
                if method:
                    crop[MASK_BOX][np.arange(160) // (12 + 4 * number) % 2 == 0] += 60
                rows.append(
                    {
                        "crop": crop,
                        "label": "fake" if method else "real",
                        "split": split,
                        "dataset": dataset,
                        "method": method,
                        "video": video,
                        "source": source,
                        "identity": f"person{source}",
                        "gender": ("female", "male")[person % 2],
                        "race": ("asian", "black")[person // 2 % 2],
                        "frame": frame,
                        "masked": masks and bool(method),
                    }
                )
    return write_prepared(folder, rows, seed=seed)


def write_prepared(folder, rows, *, seed=0):
    """Write `rows` as a prepared folder and give its manifest's path.

    Each row is a dict with `crop` (384×384×3 RGB), `label` and any other column; the rest is filled in.
    """
    folder = Path(folder)
    (folder / "crops").mkdir(parents=True, exist_ok=True)
    mask = np.zeros((CROP_SIDE, CROP_SIDE), np.uint8)
    mask[MASK_BOX] = 255
    (folder / "mask.png").write_bytes(encode_png(mask))
    table = []
    for number, row in enumerate(map(dict, rows)):
        path = f"crops/{number}.png"
        (folder / path).write_bytes(encode_png(row.pop("crop")))
        file = f"/originals/{row.get('dataset', 'toy')}/{seed}/{row.get('video') or number}"
        filled = {
            "file": file,
            "hash": hashlib.sha256(file.encode()).hexdigest(),
            "frame": 0,
            "face": 0,
            "faces": 1,
            "box": "90 70 200 260",
            "face_size": 200,
            "points": " ".join(f"{value:.2f}" for value in TEMPLATE.ravel()),
            "mask": "mask.png" if row.pop("masked", False) else "",
            "aligned": True,
        }
        table.append({"path": path} | filled | row)
    write_table(pd.DataFrame(table), folder / "manifest.csv")
    return folder / "manifest.csv"

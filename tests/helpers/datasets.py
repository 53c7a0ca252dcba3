"""Tiny datasets: prepared ones, drawn rather than searched for, and downloads to prepare."""

import csv
import hashlib
import io
import tarfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from helpers.media import scene, write_picture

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


def touch(root, *names):
    """Empty files, which is all that a layout needs to describe them."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def write_tar(path, files, mode="w"):
    """An archive of `files`: a name and its bytes, or a TarInfo and None."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, mode) as archive:
        for name, content in files.items():
            entry = name if content is None else tarfile.TarInfo(name)
            entry.size = len(content or b"")
            archive.addfile(entry, io.BytesIO(content or b""))
    return path


def photo_folders(root, count=3):
    """`count` different portraits in each of real/ and fake/."""
    for shade, label in enumerate(("real", "fake")):
        for number in range(count):
            write_picture(root / label / f"{label}{number}.png", scene((160, 160), [(2 * number, 8 * shade, 128)]))
    return root


def read_rows(path):
    """A CSV file's rows, read without evenface."""
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))

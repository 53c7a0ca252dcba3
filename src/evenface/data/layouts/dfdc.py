"""The Deepfake Detection Challenge: the full set, Kaggle's sample and the preview."""

from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from evenface.data.layouts.download import VIDEO, Download, Row, read_json
from evenface.data.manifest import SPLITS
from evenface.data.tables import parse_labels, read_table

NO_LABEL = "unlabelled: No {} gives its label."


def read(download: Download) -> list[Row]:
    videos = download.paths(VIDEO)
    listings = {file.parent for file in download.paths(r"/(metadata\.json|labels\.csv)$")}
    homes = {video: next((f for f in video.parents[:2] if f in listings), None) for video in videos}
    entries = {folder: _entries(folder) for folder in set(homes.values()) if folder}
    rows, unlisted = [], []
    for video, folder in homes.items():
        if folder and (entry := entries[folder].get(video.stem)):
            rows.append({"path": video.as_posix(), "dataset": "dfdc", "video": video.stem} | entry)
        elif (folder and entries[folder]) or video.parent.name == "test_videos":
            unlisted.append(video)
    for video in unlisted if rows else ():
        download.skip(video.as_posix(), NO_LABEL.format("metadata.json or labels.csv"))
    return rows


def _entries(folder: Path) -> dict[str, Row]:
    """What a folder's listings say of each video. Empty if they are some other program's files."""
    held_out = "val" if folder.name.lower().startswith("val") else "test"
    if (file := folder / "labels.csv").is_file() and {"filename", "label"} <= set(table := read_table(file)):
        labels = parse_labels(table["label"], file)
        return {
            _stem(name): {"label": label, "split": held_out, "source": "" if label else _stem(name)}
            for name, label in zip(table["filename"], labels, strict=True)
        }
    records = _records(file) if (file := folder / "metadata.json").is_file() else {}
    labels = _labels({name: record.get("label", record.get("is_fake")) for name, record in records.items()}, file)
    return {
        _stem(name): {
            "label": label,
            "split": "train" if "label" in records[name] else held_out,
            "source": _stem(records[name].get("original") or "") if label else _stem(name),
            # People are not named, but a part seldom shares them with another.
            "together": folder.name,
        }
        for name, label in labels.items()
    }


def read_preview(download: Download) -> list[Row]:
    rows = []
    for file in download.paths(r"/dataset\.json$"):
        videos = [video for video in download.paths(VIDEO) if video.is_relative_to(file.parent)]
        records = {_preview_key(key): record for key, record in _records(file).items() if "set" in record}
        labels = _labels({key: record.get("label") for key, record in records.items()}, file)
        for video in videos if labels else ():
            if (key := _preview_key(video.relative_to(file.parent).as_posix())) not in labels:
                download.skip(video.as_posix(), NO_LABEL.format(file.name))
                continue
            record, fake = records[key], labels[key]
            method = key.split("/")[0] if fake else ""
            # A fake is named <donor>_<target>_<recording>_<clip>, and its source by the last three.
            parts = video.stem.split("_")
            rows.append(
                {
                    "path": video.as_posix(),
                    "label": fake,
                    "split": SPLITS.get(str(record["set"]).lower(), ""),
                    "dataset": "dfdc-preview",
                    "method": method,
                    "video": f"{method}-{video.stem}" if fake else video.stem,
                    "source": _stem(record.get("source_video") or "_".join(parts[-3:])) if fake else video.stem,
                    "identity": str(record.get("target_id") or parts[-3:][0]),
                    "donor": str(record.get("swapped_id") or parts[0]) if fake else "",
                }
            )
    return rows


def _preview_key(path: str) -> str:
    """The method's folder and the video's name: copies differ in what lies between."""
    return path.replace("\\", "/").split("/")[0] + "/" + _stem(path)


def _records(file: Path) -> dict[str, dict[str, Any]]:
    listing = read_json(file)
    items = listing.items() if isinstance(listing, dict) else ()
    return {name: record for name, record in items if isinstance(record, dict) and name.lower().endswith(".mp4")}


def _labels(given: dict[str, Any], file: Path) -> dict[str, int]:
    labels = pd.Series({name: label for name, label in given.items() if label is not None}, dtype=object)
    return parse_labels(labels, file).to_dict()


def _stem(path: object) -> str:
    return PurePosixPath(str(path).replace("\\", "/")).stem

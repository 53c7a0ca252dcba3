"""DeepfakeBench's crops. Each folder of frames is described by the layout of the video that it was cut from."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from evenface.data.layouts import celebdf, dfdc, faceforensics
from evenface.data.layouts.download import PICTURE, Download, Row, read_json, spread_frames

FRAME = rf"/frames/(?P<video>[^/]+)/(?P<frame>\d+){PICTURE}"
READERS = (faceforensics.read_ffpp, faceforensics.read_dfd, celebdf.read, dfdc.read, dfdc.read_preview)
INDEX_NAMES = r"(FaceForensics\+\+|FF-\w+|FaceShifter|Celeb-DF-v[12]|DFDCP?)\.json"


def read(download: Download) -> list[Row]:
    frames: dict[str, dict[int, str]] = defaultdict(dict)
    for match in download.matching(FRAME):
        frames[f"{match.string[: match.start()]}/videos/{match['video']}.mp4"][int(match["frame"])] = match.string
    if not frames:
        return []
    listings = [match.string for match in download.matching(r"\.(json|csv)$")]
    as_videos = replace(download, files=[*frames, *listings], problems=[])
    videos = {row["path"]: row for reader in READERS for row in reader(as_videos)}
    index = _read_indexes(download)
    files = set(download.files)
    rows = []
    for path, pictures in frames.items():
        first = next(iter(pictures.values()))
        indexed = index.get(_index_key(first), {})
        if not (video := videos.get(path) or indexed):
            if videos or index:
                download.skip(first.rpartition("/")[0], "unlabelled: No dataset's listing gives its label.")
            continue
        video["split"] = video.get("split") or indexed.get("split", "")
        for frame in spread_frames(pictures, download.frames):
            mask = "/masks/".join(pictures[frame].rsplit("/frames/", 1))
            picture = {"path": pictures[frame], "frame": frame, "mask_path": mask if mask in files else ""}
            rows.append(video | picture | {"cropped": "true"})
    return rows


def _index_key(frame: str) -> tuple[str, ...]:
    """The folders just above a frame. What comes before them differs from copy to copy."""
    return tuple(frame.replace("\\", "/").split("/")[-5:-1])


def _read_indexes(download: Download) -> dict[tuple[str, ...], Row]:
    """The labels and splits in DeepfakeBench's own JSON files, for copies that lack the publishers' listings."""
    beside = (file for folder in download.root.parents[:2] for file in folder.glob("dataset_json/*.json"))
    index: dict[tuple[str, ...], Row] = {}
    for file in [*beside, *download.paths(r"\.json$")]:
        if not re.fullmatch(INDEX_NAMES, file.name):
            continue
        # Test comes last: some `train` lists hold the test videos too, and some `val` lists equal them.
        for split in ("train", "val", "test"):
            for name, record in _videos(file, split):
                fake = not str(record["label"]).lower().endswith("real")
                index[_index_key(record["frames"][0])] = {
                    "label": int(fake),
                    "split": split,
                    "dataset": {"DFDCP": "dfdc-preview"}.get(file.stem, file.stem.lower()),
                    "method": {"DFDCP_FakeA": "method_A", "DFDCP_FakeB": "method_B"}.get(record["label"], ""),
                    "video": f"{record['label']}-{name}" if fake else name,
                }
    return index


def _videos(file: Path, split: str) -> list[tuple[str, Row]]:
    found = []

    def visit(node: object, keys: tuple[str, ...]) -> None:
        if not isinstance(node, dict):
            return
        # Keys are dataset, class, split, perhaps a compression, and video. DFDC's `val` has a stray record.
        if len(keys) > 3 and keys[2] == split and "label" in node and node.get("frames"):
            found.append((keys[-1], node))
        for key, child in node.items():
            visit(child, (*keys, key))

    visit(read_json(file), ())
    return found

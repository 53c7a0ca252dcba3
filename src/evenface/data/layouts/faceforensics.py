"""FaceForensics++, and DeepFakeDetection, which downloads into the same folder."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from evenface.data.layouts.download import VIDEO, Download, Row, first_file, read_json
from evenface.support.errors import EvenfaceError
from evenface.support.progress import say

SEQUENCE = (
    r"/(?P<kind>original|manipulated)_sequences/(?P<method>[^/]+)/(?P<compression>raw|c0|c23|c40)/"
    rf"(?:videos/)?(?P<name>[^/]+){VIDEO}"
)
DFD_FOLDERS = ("actors", "deepfakedetection")


def read_ffpp(download: Download) -> list[Row]:
    rows = []
    official = cache(_official_splits)
    for match, row in _sequences(download, dfd=False):
        if not (ids := re.fullmatch(r"(\d+)_(\d+)" if row["label"] else r"(\d+)()", match["name"])):
            download.skip_misnamed(match.string, "000_003" if row["label"] else "000")
            continue
        source, donor = ids.groups()
        rows.append(
            row
            | {
                "dataset": "ffpp",
                "split": official(_root(match), download.root).get(source, ""),
                # The same name recurs under each method.
                "video": f"{row['method']}-{ids[0]}" if row["label"] else source,
                "source": source,
                "identity": source,
                "donor": donor,
            }
        )
    return rows


def read_dfd(download: Download) -> list[Row]:
    rows = []
    for match, row in _sequences(download, dfd=True):
        form = r"(\d+)_(\d+)__(.+)__[^_]+" if row["label"] else r"(\d+)()__(.+)"
        if not (ids := re.fullmatch(form, match["name"])):
            download.skip_misnamed(match.string, "01_02__scene__ID" if row["label"] else "01__scene")
            continue
        actor, donor, scene = ids.groups()
        rows.append(
            row | {"dataset": "dfd", "video": ids[0], "source": f"{actor}__{scene}", "identity": actor, "donor": donor}
        )
    return rows


def _sequences(download: Download, *, dfd: bool) -> Iterator[tuple[re.Match[str], Row]]:
    for match in download.matching(SEQUENCE):
        if (match["method"].lower() in DFD_FOLDERS) != dfd:
            continue
        fake = match["kind"].lower() == "manipulated"
        masks = Path(match.string[: match.start("compression")], "masks")
        mask = first_file([masks / "videos", masks], f"{match['name']}.mp4") if fake else None
        yield (
            match,
            {
                "path": match.string,
                "label": int(fake),
                "method": match["method"] if fake else "",
                "compression": match["compression"].lower().replace("c0", "raw"),
                "mask_path": str(mask or ""),
            },
        )


def _root(match: re.Match[str]) -> Path:
    return Path(match.string[: match.start()])


def _official_splits(root: Path, given: Path) -> dict[str, str]:
    splits: dict[str, str] = {}
    folders = [base / inner for base in (root, given) for inner in ("", "splits", "dataset/splits")]
    for split in ("train", "val", "test"):
        if not (file := first_file(folders, f"{split}.json")):
            continue
        pairs = read_json(file)
        if not isinstance(pairs, list) or not all(isinstance(pair, list) for pair in pairs):
            raise EvenfaceError(f'{file} is not a list of pairs such as ["071", "054"].')
        for video in (str(video).zfill(3) for pair in pairs for video in pair):
            if splits.setdefault(video, split) != split:
                raise EvenfaceError(f"Video {video} is in two splits: {splits[video]}.json and {file}.")
    if not splits:
        say(
            f"{root} has no train.json, val.json or test.json. For the official split, copy them from "
            f"dataset/splits/ of the FaceForensics repository to {root / 'splits'}."
        )
    return splits

"""WildDeepfake: sequences of face crops, in archives or unpacked."""

import re
from collections import defaultdict

from evenface.data.layouts.download import PICTURE, Download, Row, spread_frames

TOP = r"/(?P<label>real|fake)[ _](?P<split>train|test)/"
FRAME = rf"{TOP}(?:.*/)?(?P<archive>[^/]+)/(?:real|fake)/(?P<sequence>[^/]+)/(?P<frame>\d+){PICTURE}"


def read(download: Download) -> list[Row]:
    archives = [match.string for match in download.matching(rf"{TOP}[^/]+\.(tar|tar\.gz|tgz)$")]
    sequences: dict[tuple[str, ...], dict[int, str]] = defaultdict(dict)
    # Unpacked files come last, to replace their copies in an archive.
    for path in [*download.look_inside(archives), *download.files]:
        if match := re.search(FRAME, path, re.IGNORECASE):
            key = tuple(part.lower() for part in match.group("label", "split", "archive", "sequence"))
            sequences[key][int(match["frame"])] = path
    return [
        {
            "path": frames[frame],
            "label": int(label == "fake"),
            "split": split,
            "dataset": "wilddeepfake",
            "video": f"{label}_{split}/{archive}/{sequence}",
            # An archive is one web video, so its sequences show the same people.
            "source": f"{label}_{split}/{archive}",
            "cropped": "true",
            "frame": frame,
        }
        for (label, split, archive, sequence), frames in sorted(sequences.items())
        for frame in spread_frames(frames, download.frames)
    ]

"""Celeb-DF, versions 1 and 2."""

import re
from functools import cache
from pathlib import Path

from evenface.data.layouts.download import VIDEO, Download, Row, first_file
from evenface.support.errors import EvenfaceError
from evenface.support.progress import say

FOLDER = r"(?P<folder>Celeb-real|YouTube-real|Celeb-synthesis)/(?:videos/)?(?P<name>[^/]+)"
TEST_LIST = "List_of_testing_videos.txt"


def read(download: Download) -> list[Row]:
    rows = []
    test_list = cache(_test_list)
    for match in download.matching(f"/{FOLDER}{VIDEO}"):
        root, name, fake = Path(match.string[: match.start()]), match["name"], _is_fake(match)
        ids = re.fullmatch(r"(id\d+)_(id\d+)_(\d+)" if fake else r"(id\d+)()_(\d+)", name)
        if fake and not ids:
            download.skip_misnamed(match.string, "id0_id1_0000")
            continue
        listed = test_list(root)
        # The two versions look alike, so only the folder's name can tell them apart.
        version = re.search(r"v([12])$", root.name, re.IGNORECASE)
        rows.append(
            {
                "path": match.string,
                "label": int(fake),
                "split": "" if listed is None else "test" if name in listed else "train",
                "dataset": f"celeb-df-v{version[1]}" if version else "celeb-df",
                "method": "Celeb-synthesis" if fake else "",
                "video": name,
                "source": f"{ids[1]}_{ids[3]}" if ids else name,
                "identity": ids[1] if ids else "",
                "donor": ids[2] if ids else "",
            }
        )
    return rows


def _is_fake(match: re.Match[str]) -> bool:
    return match["folder"].lower() == "celeb-synthesis"


def _test_list(root: Path) -> set[str] | None:
    file = first_file([root], TEST_LIST) or min(root.glob(f"*{TEST_LIST}"), default=None)
    if file is None:
        say(f"{root} has no {TEST_LIST}. Add it for the official split.")
        return None
    names = set()
    for number, line in enumerate(file.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
        if not (line := line.strip().replace("\\", "/")):
            continue
        match = re.match(rf"(?P<real>[01])\s+{FOLDER}{VIDEO}", line, re.IGNORECASE)
        if not match or (match["real"] == "1") == _is_fake(match):
            raise EvenfaceError(
                f"{file}, line {number}: expected 1 and a real video's path, or 0 and a fake's, not {line[:80]!r}."
            )
        names.add(match["name"])
    return names

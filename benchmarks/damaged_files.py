"""Damage small pictures and videos at random, and count what becomes of them. Fails on a crash or a stall."""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pillow_heif
from PIL import Image

from evenface.faces.extract import extract_faces

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from helpers.media import head, scene, write_picture, write_video

VIDEOS = {
    "a.mp4": {"container_options": {"movflags": "faststart"}},
    "a.mov": {"codec": "libx265", "options": {"x265-params": "log-level=none"}},
    "a.mkv": {},
    "a.webm": {"codec": "libvpx-vp9"},
    "a.avi": {"codec": "mpeg4"},
    "a.mpg": {"codec": "mpeg1video"},
    "a.ts": {},
}


def sound_files(folder: Path) -> list[Path]:
    pillow_heif.register_heif_opener()
    frames = [scene((96, 80), [(2 * step, 0, 80)]) for step in range(6)]
    later = [Image.fromarray(frame) for frame in frames[1:]]
    return [
        *(write_picture(folder / f"a.{kind}", head(96)) for kind in ("jpg", "png", "webp", "avif", "heic", "bmp")),
        write_picture(folder / "progressive.jpg", head(96), progressive=True),
        write_picture(folder / "a.tiff", head(96), compression="tiff_lzw"),
        write_picture(folder / "a.gif", frames[0], save_all=True, append_images=later),
        *(write_video(folder / name, frames, **settings) for name, settings in VIDEOS.items()),
    ]


def damage(content: bytes, rng: np.random.Generator) -> bytes:
    # Half of the damage falls in the header, where it does the most.
    reach = len(content) if rng.random() < 0.5 else min(len(content), 600)
    at, length = int(rng.integers(reach)), int(rng.integers(1, 200))
    before, after = content[:at], content[at + length :]
    scattered = np.frombuffer(content, np.uint8).copy()
    scattered[rng.integers(reach, size=8)] = rng.integers(256, size=8)
    ways = [
        before,
        before + after,
        before + bytes(length) + after,
        before + rng.bytes(length) + after,
        before + rng.bytes(length) + content[at:],
        scattered.tobytes(),
    ]
    return ways[rng.integers(len(ways))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    outcomes: Counter[str] = Counter()
    slowest = 0.0
    with TemporaryDirectory() as folder:
        originals = sound_files(Path(folder))
        assert all(extract_faces(path).status == "ok" for path in originals)
        for number in range(arguments.files):
            original = originals[number % len(originals)]
            path = original.with_stem("damaged")
            path.write_bytes(damage(original.read_bytes(), rng))
            started = time.perf_counter()
            found = extract_faces(path)
            slowest = max(slowest, time.perf_counter() - started)
            lost = "no progress" in (found.error or "")
            outcomes["crashed or stalled" if lost else found.status + ", with a warning" * bool(found.warnings)] += 1
    for outcome, count in outcomes.most_common():
        print(f"{count:6} {outcome}")
    print(f"Crashes and stalls: {outcomes['crashed or stalled']}. The slowest file took {slowest:.2f} s.")
    sys.exit(bool(outcomes["crashed or stalled"]))


if __name__ == "__main__":
    main()

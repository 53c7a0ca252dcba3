"""`prepare` on videos against a plain script, its growth with the number of files, and loading a large manifest.

Runs on Linux and macOS.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

FRAMES = 32


def plain(source: Path, out: Path, face_model: Path | None) -> None:
    """One process decodes every frame, and searches the sampled ones at full size with the same face finder."""
    import av
    import cv2
    import numpy as np

    from evenface.faces.align import wide_crop
    from evenface.faces.yunet import face_weights, network

    search = network(face_weights(face_model))
    out.mkdir()
    for number, video in enumerate(sorted(source.rglob("*.mp4"))):
        with av.open(video) as container:
            wanted = set(np.linspace(0, container.streams.video[0].frames - 1, FRAMES).astype(int).tolist())
            for place, frame in enumerate(container.decode(video=0)):
                if place not in wanted:
                    continue
                pixels = frame.to_ndarray(format="rgb24")
                faces = search(np.pad(pixels, [(0, -frame.height % 32), (0, -frame.width % 32), (0, 0)]))
                if len(faces := faces[faces[:, -1] > 0.6]):
                    largest = faces[np.argmax(faces[:, 2] * faces[:, 3])]
                    crop, _ = wide_crop(pixels, largest[4:14].reshape(5, 2))
                    cv2.imwrite(str(out / f"{number}_{place}.png"), crop[..., ::-1])


def load(manifest: Path) -> None:
    """What `train` does with a manifest before its first step."""
    from evenface.data.faceset import load_faces
    from evenface.data.manifest import read_manifest
    from evenface.data.splits import training_rows

    print([len(load_faces(rows)) for rows in training_rows(read_manifest(manifest))], "training and validation faces")


def measure(name: str, *arguments: object) -> tuple[float, float, float]:
    """A Python command's wall seconds, its CPU seconds with its workers', and its largest process in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed.")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    memory = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{name}: {wall:.1f} s, {cpu:.1f} s of CPU, {memory:.0f} MB", flush=True)
    return wall, cpu, memory


def make_videos(folder: Path, count: int = 8) -> Path:
    from helpers.media import scene, write_video

    for number in range(count):
        frames = (scene((1280, 720), [(300 + number + step, 100, 400)]) for step in range(300))
        write_video(folder / "real" / f"{number}.mp4", frames)
    return folder


def make_photos(folder: Path, count: int) -> Path:
    from helpers.media import scene, write_picture

    for number in range(count):
        picture = scene((160, 160), [(number % 32, number // 32 % 32, 128)], (number // 1024, 110, 130))
        write_picture(folder / "real" / f"{number}.jpg", picture)
    return folder


def make_manifest(path: Path, count: int) -> Path:
    """The hardest kind to split: no splits given, and every row a file of its own."""
    points = " ".join(["142.30 181.60"] * 5)
    with path.open("w") as file:
        file.write("path,label,method,gender,file,hash,frame,face,faces,box,face_size,points,mask,aligned\n")
        for n in range(count):
            file.write(
                f"crops/{n % 256:02x}/{n:022x}.png,{('real,', 'fake,gan')[n % 2]},{'fm'[n % 3 > 0]},"
                f"/data/set/part{n % 40}/{n}.png,{n:064x},0,0,1,68 41 172 207,172,{points},,True\n"
            )
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "job", choices=["videos", "growth", "manifest", "_plain", "_load"], metavar="videos|growth|manifest"
    )
    parser.add_argument("paths", type=Path, nargs="*", help="for videos: a dataset of .mp4 files; else some are made")
    parser.add_argument("--count", type=int, help="files for growth (10,000), or rows for manifest (2,000,000)")
    parser.add_argument("--face-model", type=Path)
    given = parser.parse_args()
    finder = ["--face-model", given.face_model] if given.face_model else []

    with TemporaryDirectory() as temporary:
        folder = Path(temporary)

        def prepare(name: str, source: Path) -> tuple[float, float, float]:
            return measure(name, "-m", "evenface", "prepare", source, folder / name, *finder)

        if given.job == "_plain":
            plain(*given.paths, given.face_model)
        elif given.job == "_load":
            load(*given.paths)
        elif given.job == "videos":
            source = given.paths[0] if given.paths else make_videos(folder / "videos")
            slow, fast = (
                measure("plain", __file__, "_plain", source, folder / "plain", *finder),
                prepare("prepare", source),
            )
            print(f"prepare is {slow[0] / fast[0]:.2f} times as fast as plain ({slow[1] / fast[1]:.2f} in CPU time)")
        elif given.job == "growth":
            count = given.count or 10_000
            few, many = (prepare(f"{n} files", make_photos(folder / str(n), n)) for n in (count // 10, count))
            print(f"10 times the files: {many[0] / few[0]:.1f} times the time, {many[2] / few[2]:.2f} times the memory")
        else:
            measure("loading", __file__, "_load", make_manifest(folder / "manifest.csv", given.count or 2_000_000))


if __name__ == "__main__":
    main()

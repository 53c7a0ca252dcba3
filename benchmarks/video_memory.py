"""Peak memory of finding the faces in a 30-minute video, against a 1-minute one. Linux only."""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

RATE, LOOP_FRAMES = 25, 250


def write_long_video(path: Path, minutes: float) -> Path:
    """Ten seconds of a moving face, encoded once and repeated."""
    import av
    from helpers.media import scene, write_video

    frames = (scene((320, 180), [(abs(step - LOOP_FRAMES // 2), 10, 160)]) for step in range(LOOP_FRAMES))
    loop = write_video(path.with_stem("loop"), frames, rate=RATE)
    with av.open(path, "w") as output:
        for repeat in range(round(minutes * 60 * RATE / LOOP_FRAMES)):
            with av.open(loop) as source:
                [video] = source.streams.video
                stream = output.streams.video[0] if repeat else output.add_stream_from_template(video)
                offset = repeat * int(LOOP_FRAMES / RATE / video.time_base)
                for packet in source.demux(video):
                    if packet.size:
                        packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, stream
                        output.mux(packet)
    return path


def measure(path: Path) -> None:
    """Print the peaks of this process and of its decoding worker together, in MB."""
    from evenface.faces.extract import extract_faces
    from evenface.media.watchdog import guarded

    assert sum(len(track.sightings) for track in extract_faces(path).tracks) == 32
    status = Path("/proc/self/status").read_text
    print(sum(int(re.findall(r"VmHWM:\s*(\d+)", text)[0]) for text in (status(), guarded(status))) / 1000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(arguments.measure)
        return
    peaks = []
    with TemporaryDirectory() as folder:
        for minutes in (1, arguments.minutes):
            path = write_long_video(Path(folder) / "long.mp4", minutes)
            started = time.perf_counter()
            peaks.append(float(subprocess.check_output([sys.executable, __file__, "--measure", path])))
            print(f"{minutes:g} min: {peaks[-1]:.0f} MB, {time.perf_counter() - started:.1f} s")
    print(f"Ratio: {peaks[1] / peaks[0]:.2f} (the target is under 1.2)")


if __name__ == "__main__":
    main()

"""Pictures and videos that tests make for themselves."""

import time
from fractions import Fraction
from functools import cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

#: The middle of the face in `portrait()`, as x and y.
FACE_CENTRE = (265, 215)


@cache
def _grace_hopper():
    samples = Path(find_spec("matplotlib").origin).parent / "mpl-data" / "sample_data"
    return Image.open(samples / "grace_hopper.jpg").convert("RGB")


def portrait(scale=1.0):
    """A public-domain portrait as RGB, 512 wide and 600 high at scale 1."""
    return np.array(_grace_hopper().resize((round(512 * scale), round(600 * scale)), Image.Resampling.LANCZOS))


def head(side=128):
    """The portrait's head in a square; the face is about half as wide."""
    return np.array(_grace_hopper().resize((side, side), Image.Resampling.LANCZOS, box=(85, 35, 445, 395)))


def scene(size, heads=(), background=(90, 110, 130)):
    """A plain picture of `size` (w, h) with a head for each (x, y, side) or (x, y, pixels)."""
    canvas = Image.new("RGB", size, background)
    for x, y, face in heads:
        canvas.paste(Image.fromarray(face if isinstance(face, np.ndarray) else head(face)), (x, y))
    return np.array(canvas)


def write_picture(path, pixels=None, **options):
    """Save `pixels`, or a small portrait, in the format that the suffix names."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(portrait(0.5) if pixels is None else pixels).save(path, **options)
    return Path(path)


def write_video(
    path,
    frames,
    *,
    codec="libx264",
    rate=25,
    pix_fmt="yuv420p",
    options=None,
    times=None,
    configure=None,
    **container,
):
    """Encode RGB frames with even sides. `times` are in seconds; `configure` may alter the stream first."""
    import av

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    frames = iter(frames)
    first = next(frames)
    quick = {"preset": "veryfast", "crf": "18"} if codec == "libx264" else {}
    with av.open(str(path), "w", **container) as output:
        stream = output.add_stream(codec, rate=rate, options=quick | (options or {}))
        stream.height, stream.width = first.shape[:2]
        stream.pix_fmt = pix_fmt
        stream.codec_context.thread_count = 1
        if times is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        if configure:
            configure(stream)
        for number, pixels in enumerate(chain([first], frames)):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            if times is not None:
                frame.pts, frame.time_base = round(1000 * times[number]), Fraction(1, 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return Path(path)


def other_head(side=128):
    """`head` made to look like someone else: mirrored, paler and under another light."""
    return (head(side)[:, ::-1] * np.array([0.6, 0.7, 0.85]) + (70, 65, 35)).astype(np.uint8)


def numbered_frames(count, size=(64, 48)):
    """Frames that show their own number as eight bright or dark bars; `shown_number` reads it back."""
    for number in range(count):
        bars = np.where(np.unpackbits(np.uint8(number)), 220, 30).astype(np.uint8)
        yield np.tile(np.repeat(bars, size[0] // 8)[None, :, None], (size[1], 1, 3))


def shown_number(pixels):
    bars = pixels.reshape(len(pixels), 8, -1).mean(axis=(0, 2))
    return int(np.packbits(bars > 125)[0])


def difference(pixels, expected):
    """The mean difference of two pictures of one size, in grey levels."""
    assert pixels.shape == expected.shape
    return np.abs(pixels.astype(int) - expected).mean()


def work_steadily(seconds):
    """A job for a watched worker that is slow but never stalls."""
    from evenface.media.watchdog import still_working

    for _ in range(round(seconds / 0.05)):
        time.sleep(0.05)
        still_working()
    return "done"

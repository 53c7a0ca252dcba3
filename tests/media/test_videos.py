from fractions import Fraction

import av
import numpy as np
import pytest
from helpers.media import difference, head, numbered_frames, scene, shown_number, write_video
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from evenface.media.base import spread
from evenface.media.frames import count_frames, open_media, read_frames

PICTURE = head(64)[:48]
X265 = {"preset": "ultrafast", "x265-params": "log-level=none:keyint=20:pools=none"}
B_FRAMES = {"g": "20", "bf": "2", "sc_threshold": "0"}
QUALITY = {"qmax": "3", "g": "20", "bf": "2"}


def read(path, count=32):
    with open_media(path) as media:
        return list(media.sample(count)), media.warnings


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {"options": B_FRAMES}),
        ("open-gop.mp4", {"options": B_FRAMES | {"x264-params": "open-gop=1:b-adapt=0"}}),
        ("fragments.mp4", {"options": B_FRAMES, "container_options": {"movflags": "frag_keyframe+empty_moov"}}),
        ("A.MOV", {"format": "mov", "codec": "libx265", "pix_fmt": "yuv420p10le", "options": X265}),
        ("a.mkv", {"options": B_FRAMES}),
        ("a.webm", {"codec": "libvpx-vp9", "options": {"g": "20", "cpu-used": "8"}}),
        ("no-duration.webm", {"codec": "libvpx", "container_options": {"live": "1"}}),
        ("h264.avi", {"options": B_FRAMES}),
        ("mpeg4.avi", {"codec": "mpeg4", "options": QUALITY}),
        ("mjpeg.avi", {"codec": "mjpeg", "pix_fmt": "yuvj420p"}),
        ("a.mpg", {"codec": "mpeg1video", "options": QUALITY}),
        ("a.vob", {"codec": "mpeg2video", "options": QUALITY}),
        ("a.ts", {"options": B_FRAMES}),
        ("a.wmv", {"codec": "wmv2"}),
        ("a.flv", {"options": B_FRAMES}),
        ("a.h264", {"options": B_FRAMES}),
        ("video.jpg", {"format": "mp4"}),
    ],
)
def test_each_container_gives_the_evenly_spread_frames(tmp_path, name, settings):
    frames, warnings = read(write_video(tmp_path / name, numbered_frames(100), **settings), 5)
    assert [frame.number for frame in frames] == [0, 24, 49, 74, 99]
    assert [shown_number(frame.pixels) for frame in frames] == [0, 24, 49, 74, 99]
    assert [frame.time for frame in frames] == pytest.approx([0, 0.96, 1.96, 2.96, 3.96], abs=0.05)
    assert warnings == []


@pytest.fixture(scope="module", params=["open-gop=0", "open-gop=1"])
def moving(request, tmp_path_factory):
    """A video with many groups and B-frames, and all its frames decoded the plain way."""
    frames = (scene((96, 64), [(step // 3, 0, 64)]) for step in range(90))
    options = {"g": "12", "bf": "3", "x264-params": f"{request.param}:b-adapt=0"}
    path = write_video(tmp_path_factory.mktemp("moving") / "a.mp4", frames, options=options)
    with av.open(path) as container:
        return path, [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


@given(numbers=st.lists(st.integers(-2, 95), max_size=10))
def test_skipping_changes_no_pixel(moving, numbers):
    path, plain = moving
    frames = list(read_frames(path, frame_numbers=numbers))
    assert [frame.number for frame in frames] == sorted(set(numbers) & set(range(90)))
    assert all((frame.pixels == plain[frame.number]).all() for frame in frames)


@given(total=st.integers(1, 10**6))
def test_the_standard_frames(total):
    assert spread(total, 32) == sorted({i * (total - 1) // 31 for i in range(32)})


def test_variable_frame_rate(tmp_path):
    times = [0, 0.04, 0.08, 1, 1.5, 1.52, 4]
    frames, warnings = read(write_video(tmp_path / "a.mp4", numbered_frames(7), times=times))
    assert [frame.time for frame in frames] == pytest.approx(times)
    assert [shown_number(frame.pixels) for frame in frames] == list(range(7))
    assert warnings == []


def test_frames_that_an_editor_trimmed_away_are_not_counted(tmp_path):
    times = [(number - 10) / 25 for number in range(30)]
    path = write_video(tmp_path / "a.mp4", numbered_frames(30), times=times)
    assert count_frames(path) == 20
    assert [shown_number(frame.pixels) for frame in read_frames(path)] == list(range(10, 30))


def test_joined_recordings_whose_clock_restarts(tmp_path):
    frames = list(numbered_frames(20))
    parts = [
        write_video(tmp_path / "a.mpg", part, codec="mpeg1video").read_bytes() for part in (frames[:10], frames[10:])
    ]
    assert [shown_number(frame.pixels) for frame in read_frames(b"".join(parts))] == list(range(20))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_and_mirroring_by_metadata(tmp_path, turns, mirrored):
    def configure(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    [frame] = read_frames(write_video(tmp_path / "a.mp4", [PICTURE], configure=configure))
    expected = np.rot90(PICTURE, turns)  # anticlockwise, then mirrored
    assert difference(frame.pixels, expected[:, ::-1] if mirrored else expected) < 8


@pytest.mark.parametrize(("aspect", "stored"), [(Fraction(2), (2, 1)), (Fraction(1, 2), (1, 2))])
def test_non_square_pixels(tmp_path, aspect, stored):
    def configure(stream):
        stream.codec_context.sample_aspect_ratio = aspect

    picture = head(128)
    [frame] = read_frames(
        write_video(tmp_path / "a.mp4", [np.array(Image.fromarray(picture).reduce(stored))], configure=configure)
    )
    assert difference(frame.pixels, picture) < 10


@pytest.mark.parametrize("colour_range", ["MPEG", "JPEG"])
@pytest.mark.parametrize(("matrix", "tag"), [("ITU601", 6), ("ITU709", 1)])
def test_colours_follow_the_stated_matrix_and_range(tmp_path, matrix, tag, colour_range):
    colour = np.full((48, 64, 3), (200, 40, 90), np.uint8)
    with av.open(tmp_path / "a.mp4", "w") as output:
        stream = output.add_stream("libx264", width=64, height=48)
        frame = av.VideoFrame.from_ndarray(colour).reformat(
            format="yuv420p", dst_colorspace=matrix, dst_color_range=colour_range
        )
        stream.codec_context.colorspace, stream.codec_context.color_range = tag, frame.color_range
        output.mux([*stream.encode(frame), *stream.encode()])
    [frame] = read_frames(tmp_path / "a.mp4")
    assert difference(frame.pixels, colour) < 3


def hlg(pixels):
    """Ordinary RGB as a phone's HDR signal, with white at 75 %, by ITU-R BT.2087 and BT.2100."""
    to_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    light = 0.265 * (pixels / 255) ** 2 @ to_2020.T
    curved = 0.17883277 * np.log(np.maximum(12 * light, 1) - 0.28466892) + 0.55991073
    return np.rint(255 * np.where(light <= 1 / 12, np.sqrt(3 * light), curved)).astype(np.uint8)


def test_phone_hdr_is_not_washed_out(tmp_path):
    def configure(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = 18, 9

    picture = head(128)
    path = write_video(tmp_path / "a.mov", [hlg(picture)], pix_fmt="yuv420p10le", configure=configure)
    [frame] = read_frames(path)
    assert difference(frame.pixels, picture) < 10 < 15 < difference(hlg(picture), picture)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
@pytest.mark.parametrize("share", [0.6, 0.75, 0.9])
def test_a_cut_video_is_read_as_far_as_it_goes_and_says_so(tmp_path, name, share):
    noise = np.random.default_rng(0).integers(0, 30, (100, 48, 64, 3), np.uint8)
    index_first = {"container_options": {"movflags": "faststart"}} if name == "a.mp4" else {}
    path = write_video(tmp_path / name, np.array([*numbered_frames(100)]) + noise, options={"bf": "0"}, **index_first)
    content = path.read_bytes()
    cut = int(share * len(content))
    with av.open(path) as container:
        whole = sum(packet.pos + packet.size <= cut for packet in container.demux(video=0) if packet.size)
    frames, [warning] = read(content[:cut])
    assert len(frames) >= 30  # the last ones may have been cut
    assert frames[-1].number == pytest.approx(whole - 1, abs=3)
    assert all(shown_number(frame.pixels) == frame.number for frame in frames)
    assert "cut short" in warning


def test_damaged_frames_are_left_out_until_the_next_keyframe(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered_frames(30), options={"g": "10", "bf": "0", "sc_threshold": "0"})
    with av.open(path) as container:
        bad = list(container.demux(video=0))[14]
    content = bytearray(path.read_bytes())
    content[bad.pos : bad.pos + bad.size] = b"\xff" * bad.size
    frames, [warning] = read(bytes(content))
    assert [shown_number(frame.pixels) for frame in frames] == [*range(14), *range(20, 30)]
    assert "24 of 30" in warning


def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as output:
        picture = output.add_stream("libx264", rate=25, width=64, height=48)
        sound = output.add_stream("pcm_s16le", rate=8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.int16), layout="mono")
        silence.sample_rate, silence.pts = 8000, 0
        output.mux(sound.encode(silence))
        for pixels in numbered_frames(5):
            output.mux(picture.encode(av.VideoFrame.from_ndarray(pixels)))
        output.mux(picture.encode())
    frames, warnings = read(tmp_path / "a.mkv")
    assert (len(frames), warnings) == (5, [])

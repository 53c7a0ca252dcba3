import os
import socket
import struct
import subprocess
import sys
import wave
import zlib

import numpy as np
import pytest
from helpers.media import head, scene, write_picture, write_video
from hypothesis import given
from hypothesis import strategies as st

from evenface.faces.extract import extract_faces
from evenface.media import watchdog


def refusal(source, status="unreadable"):
    found = extract_faces(source)
    assert (found.status, found.tracks) == (status, [])
    return found.error


def test_missing_empty_and_foreign_files(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "page.jpg").write_text("<html>Not found</html>")
    with wave.open(str(tmp_path / "sound.mp4"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(800))
    assert "no such file" in refusal(tmp_path / "missing.jpg")
    assert "no such file" in refusal("https://127.0.0.1/a.mp4")
    assert "empty" in refusal(tmp_path / "empty.jpg")
    assert "folder" in refusal(tmp_path)
    assert "no picture or video" in refusal(tmp_path / "page.jpg")
    assert "no picture" in refusal(tmp_path / "sound.mp4")


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif", "tiff", "gif", "bmp", "mp4"])
def test_half_a_file_is_never_judged_as_whole(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    content = (write_video(path, [head()]) if suffix == "mp4" else write_picture(path, head())).read_bytes()
    assert "cut short" in refusal(content[: len(content) // 2])


def test_a_video_that_breaks_part_way_is_judged_and_says_so(tmp_path):
    frames = [scene((192, 128), [(8 * n, 0, 128)]) for n in range(8)]
    content = write_video(tmp_path / "a.mkv", frames, rate=2, options={"g": "1"}).read_bytes()
    found = extract_faces(content[: len(content) * 6 // 10])
    assert (found.status, len(found.tracks[0].sightings)) == ("ok", 4)
    assert "could be read" in found.warnings[0]


@pytest.mark.skipif(os.name == "nt", reason="needs named pipes")
def test_a_named_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.mp4")
    assert "pipe" in refusal(tmp_path / "a.mp4")


def test_a_stalled_decoder_costs_one_file(tmp_path, monkeypatch):
    # Each repeat of a progressive JPEG's last scan is a few bytes, and another pass over the whole picture.
    content = write_picture(tmp_path / "a.jpg", np.zeros((4000, 4000), np.uint8), progressive=True).read_bytes()
    last_scan = content[content.rindex(b"\xff\xda") : -2]
    with monkeypatch.context() as patch:
        patch.setattr(watchdog, "STALL_SECONDS", 1)
        assert "no progress" in refusal(content[:-2] + last_scan * 50_000 + content[-2:])
    assert extract_faces(head()).status == "ok"


PLAYLISTS = [
    "ffconcat version 1.0\nfile '{target}'\n",
    "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\n{target}\n#EXT-X-ENDLIST\n",
]


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
@pytest.mark.parametrize("playlist", PLAYLISTS, ids=["concat", "hls"])
def test_a_playlist_opens_no_other_file_and_no_connection(tmp_path, monkeypatch, playlist, name):
    monkeypatch.chdir(tmp_path)
    assert extract_faces(write_video(tmp_path / "private.ts", [head()] * 3)).status == "ok"
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for target in ("private.ts", f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"):
            (tmp_path / name).write_text(playlist.format(target=target))
            assert "no picture or video" in refusal(tmp_path / name)
        with pytest.raises(BlockingIOError):
            server.accept()


def png_header(width, height):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(1000))) + chunk(b"IEND")


def test_the_limit_lies_above_a_200_megapixel_photo():
    assert "cut short" in refusal(png_header(16320, 12240))  # accepted, and then found to hold too little
    assert "250 megapixels" in refusal(png_header(16000, 16000), "too_large")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_large_claims_are_refused_under_a_memory_cap(tmp_path):
    (tmp_path / "over.png").write_bytes(png_header(60000, 60000))
    (tmp_path / "over.gif").write_bytes(
        write_picture(tmp_path / "a.gif", head(8)).read_bytes().replace(b"\x08\0\x08\0", b"\xff" * 4)
    )
    video = write_video(tmp_path / "a.avi", [head(48)], codec="rawvideo").read_bytes()
    (tmp_path / "over.avi").write_bytes(video.replace(struct.pack("<2I", 48, 48), struct.pack("<2I", 12000, 12000)))
    (tmp_path / "no-room.png").write_bytes(png_header(15800, 15800))
    write_picture(tmp_path / "fine.png", head())
    script = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))\n"
        "from evenface.faces.extract import extract_faces\n"
        "for found in map(extract_faces, sys.argv[1:]): print(found.status, found.error)"
    )
    names = ["over.png", "over.gif", "over.avi", "no-room.png", "fine.png"]
    done = subprocess.run([sys.executable, "-c", script, *names], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines() == [
        *[f"too_large The picture is larger than the limit of {limit} megapixels." for limit in (250, 250, 70)],
        "too_large There is not enough memory for a picture this large.",
        "ok None",
    ]


@pytest.fixture(scope="module", params=["a.jpg", "a.png", "a.gif", "a.mp4", "a.mkv"])
def sound_file(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / request.param
    is_video = path.suffix in (".mp4", ".mkv")
    return (write_video(path, [head(64)] * 2) if is_video else write_picture(path, head(64))).read_bytes()


@given(place=st.floats(0, 1), removed=st.integers(0, 40), added=st.binary(max_size=40))
def test_any_damage_gives_a_status(sound_file, place, removed, added):
    at = int(place * len(sound_file))
    found = extract_faces(sound_file[:at] + added + sound_file[at + removed :])
    assert bool(found.tracks) == (found.status == "ok")
    assert bool(found.error) == (found.status in ("unreadable", "too_large"))
    assert "crashed" not in (found.error or "")

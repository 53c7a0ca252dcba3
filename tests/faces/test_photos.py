import subprocess
import sys

import numpy as np
import pytest
from helpers.media import FACE_CENTRE, difference, head, portrait, scene, write_picture, write_video
from PIL import Image

from evenface.faces.extract import extract_faces

# Read off the portrait: the pupils, the tip of the nose and the corners of the mouth.
POINTS = np.array([[222, 191], [306, 188], [267, 235], [228, 274], [303, 271]])


def only_face(source):
    found = extract_faces(source)
    assert found.status == "ok", found.error
    [track] = found.tracks
    [face] = track.sightings
    return face


def centre(face):
    x, y, width, height = face.box
    return np.array([x + width / 2, y + height / 2])


@pytest.mark.parametrize("scale", [0.2, 0.5, 1, 2.5, 6])
def test_one_face_at_any_size(scale):
    face = only_face(portrait(scale))
    assert np.abs(face.points / scale - POINTS).max() < 14
    assert centre(face) / scale == pytest.approx(FACE_CENTRE, abs=15)
    assert face.box[2] / scale == pytest.approx(180, abs=25)


@pytest.mark.parametrize("scale", [1, 5])
def test_a_face_that_fills_the_picture(scale):
    tight = portrait(scale)[140 * scale : 320 * scale, 180 * scale : 350 * scale]
    face = only_face(tight)
    assert np.abs(face.points / scale + (180, 140) - POINTS).max() < 16
    x, y, width, height = face.box
    assert 0 <= x < x + width <= tight.shape[1]
    assert 0 <= y < y + height <= tight.shape[0]


@pytest.mark.parametrize("angle", [-30, 30])
def test_a_tilted_face_is_set_upright(angle):
    tilted = Image.fromarray(portrait()).rotate(angle, Image.Resampling.BICUBIC, center=FACE_CENTRE)
    expected = ((POINTS - FACE_CENTRE) @ (1, 1j)) * np.exp(-1j * np.radians(angle))
    assert np.abs((only_face(tilted).points - FACE_CENTRE) @ (1, 1j) - expected).max() < 16


def test_small_faces_in_a_large_group_photo_are_each_found_once():
    # Faces 45 pixels wide in 24 megapixels, some across the seams of the search, beside two large ones.
    heads = [(100 + 410 * n, 150 + 270 * (n % 14), 90) for n in range(14)]
    heads += [(3800, 500, 90), (4220, 1200, 90), (4300, 100, 900), (100, 2300, 1600)]
    found = extract_faces(scene((6000, 4000), heads))
    centres = np.array([centre(track.sightings[0]) for track in found.tracks])
    assert len(centres) == len(heads)
    for x, y, side in heads:
        assert np.abs(centres - (x + side / 2, y + side / 2)).max(axis=1).min() < side / 8
    assert centres[0] == pytest.approx((900, 3100), abs=100)  # the largest comes first


def test_a_crowd_past_the_limit_is_cut_to_it_and_says_so():
    found = extract_faces(scene((2160, 1584), [(72 * (n % 30), 72 * (n // 30), 72) for n in range(540)]))
    assert len({tuple(centre(track.sightings[0]) // 72) for track in found.tracks}) == len(found.tracks) == 512
    assert "over 512 faces" in found.warnings[0]


def test_each_form_that_keeps_the_pixels_gives_the_same_crop(tmp_path):
    pixels = portrait(0.5)
    sideways = Image.Exif()
    sideways[0x0112] = 6
    forms = [
        Image.fromarray(pixels),
        np.ascontiguousarray(pixels[..., ::-1])[..., ::-1],
        write_picture(tmp_path / "a.png", pixels).read_bytes(),
        str(write_picture(tmp_path / "a.tiff", pixels)),
        write_picture(tmp_path / "a.webp", pixels, lossless=True),
        write_picture(tmp_path / "sideways.png", np.rot90(pixels), exif=sideways),
        write_picture(tmp_path / "alpha.png", np.dstack([pixels, np.full_like(pixels[..., 0], 255)])),
        write_video(tmp_path / "a.mov", [pixels], codec="png", pix_fmt="rgb24"),
    ]
    expected = only_face(pixels)
    for form in forms:
        face = only_face(form)
        assert (face.box, difference(face.crop, expected.crop)) == (expected.box, 0)


@pytest.mark.parametrize(
    "pixels",
    [scene((1, 1)), scene((3000, 2)), portrait()[380:], np.random.default_rng(0).integers(0, 256, (300, 400, 3))],
    ids=["a dot", "a line", "a uniform", "noise"],
)
def test_no_face(pixels):
    found = extract_faces(pixels)
    assert (found.status, found.error, found.tracks, found.size) == ("no_face", None, [], pixels.shape[1::-1])


def test_a_relative_path_follows_the_callers_folder(tmp_path, monkeypatch):
    extract_faces(head())  # a worker starts in the old folder
    write_picture(tmp_path / "a.png", head())
    monkeypatch.chdir(tmp_path)
    assert extract_faces("a.png").status == "ok"


def test_a_script_needs_no_main_guard_and_loads_nothing_heavy(tmp_path):
    (tmp_path / "script.py").write_text(
        "import sys\n"
        "from evenface.faces.extract import extract_faces\n"
        "print(extract_faces(sys.argv[1]).status, {'torch', 'av', 'pandas'} & set(sys.modules))"
    )
    command = [sys.executable, tmp_path / "script.py", write_picture(tmp_path / "a.jpg")]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("ok set()\n", "")

from io import BytesIO

import numpy as np
import pillow_heif
import pytest
from helpers.media import difference, head, numbered_frames, portrait, shown_number, write_picture
from PIL import Image, ImageOps

from evenface.media.frames import count_frames, open_media, read_frames
from evenface.media.limits import BadMedia

PHOTO = portrait(0.25)


def only_frame(source):
    [frame] = read_frames(source)
    assert (frame.number, frame.time, frame.pixels.dtype) == (0, None, np.uint8)
    return frame.pixels


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags.tobytes()


@pytest.mark.parametrize(
    ("name", "options", "tolerance"),
    [
        ("a.png", {}, 0),
        ("a.bmp", {}, 0),
        ("a.tiff", {"compression": "tiff_lzw"}, 0),
        ("a.webp", {"lossless": True}, 0),
        ("a.webp", {"quality": 95}, 4),
        ("a.avif", {"quality": 95, "speed": 10}, 4),
        ("a.jpg", {"quality": 95, "progressive": True}, 4),
        ("A.JPG", {"quality": 95}, 4),
        ("png.jpg", {"format": "PNG"}, 0),
        ("png.mp4", {"format": "PNG"}, 0),
        ("née sans nom", {"format": "PNG"}, 0),
    ],
)
def test_each_format_gives_its_pixels(tmp_path, name, options, tolerance):
    assert difference(only_frame(write_picture(tmp_path / name, PHOTO, **options)), PHOTO) <= tolerance


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp", "avif", "heic"])
def test_orientation_is_applied_once(tmp_path, suffix, orientation):
    stored = Image.fromarray(head(64)[:48])
    stored.info["exif"] = exif(orientation)
    path = tmp_path / f"a.{suffix}"
    if suffix == "heic":
        pillow_heif.from_bytes("RGB", stored.size, stored.tobytes()).save(path, quality=90, exif=exif(orientation))
    else:
        stored.save(path, exif=exif(orientation), **({} if suffix == "tiff" else {"quality": 95}))
    assert difference(only_frame(path), np.asarray(ImageOps.exif_transpose(stored))) < 6


def test_broken_metadata_leaves_the_picture_as_stored(tmp_path):
    path = write_picture(tmp_path / "a.png", PHOTO, exif=b"Exif\0\0nonsense")
    assert difference(only_frame(path), PHOTO) == 0


@pytest.mark.parametrize("profile", [None, b"not a profile"])
def test_cmyk(tmp_path, profile):
    Image.fromarray(PHOTO).convert("CMYK").save(tmp_path / "a.jpg", quality=95, icc_profile=profile)
    assert difference(only_frame(tmp_path / "a.jpg"), PHOTO) < 4


def test_a_phone_hdr_photo_is_its_base_picture_not_its_gain_map(tmp_path):
    gain_map = Image.new("RGB", (32, 38), "grey")
    path = write_picture(tmp_path / "a.jpg", PHOTO, format="MPO", save_all=True, append_images=[gain_map], quality=95)
    with open_media(path) as media:
        assert (media.is_video, media.warnings) == (False, [])
    assert difference(only_frame(path), PHOTO) < 4


def test_ten_bit_heic(tmp_path):
    deep = PHOTO.astype(np.uint16) * 257
    pillow_heif.from_bytes("RGB;16", deep.shape[1::-1], deep.tobytes()).save(tmp_path / "a.heic", quality=90)
    assert difference(only_frame(tmp_path / "a.heic"), PHOTO) < 4


def test_only_invisible_pixels_turn_white(tmp_path):
    alpha = np.full(PHOTO.shape[:2], 255, np.uint8)
    alpha[:10], alpha[10:20] = 0, 128
    pixels = only_frame(write_picture(tmp_path / "a.png", np.dstack([PHOTO, alpha])))
    assert (pixels[:10] == 255).all()
    assert (pixels[10:] == PHOTO[10:]).all()


def test_palette(tmp_path):
    image = Image.fromarray(PHOTO).quantize(200)
    image.save(tmp_path / "a.png")
    colours = np.reshape(image.getpalette(), (-1, 3))
    assert difference(only_frame(tmp_path / "a.png"), colours[np.asarray(image)]) == 0


@pytest.mark.parametrize(
    ("name", "kind", "factor"), [("a.png", "u2", 257), ("a.tiff", ">u2", 257), ("a.tiff", "f4", 1 / 255)]
)
def test_deep_grey_is_scaled_not_clipped(tmp_path, name, kind, factor):
    grey = PHOTO[..., 1]
    path = write_picture(tmp_path / name, (grey * np.float64(factor)).astype(kind))
    assert difference(only_frame(path), np.dstack([grey] * 3)) == 0


def animation(path, count=12):
    first, *rest = map(Image.fromarray, numbered_frames(count))
    first.save(path, save_all=True, append_images=rest, duration=50)
    return path


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "avif"])
def test_an_animation_is_a_video(tmp_path, suffix):
    path = animation(tmp_path / f"a.{suffix}")
    frames = list(read_frames(path, frames=4))
    assert [frame.number for frame in frames] == [shown_number(frame.pixels) for frame in frames] == [0, 3, 7, 11]
    assert [frame.time for frame in frames] == pytest.approx([0, 0.15, 0.35, 0.55])
    assert count_frames(path) == 12


@pytest.mark.parametrize("suffix", ["gif", "png"])
def test_a_cut_animation_gives_what_is_left_and_says_so(tmp_path, suffix):
    content = animation(tmp_path / f"a.{suffix}").read_bytes()
    with open_media(content[: len(content) * 2 // 3]) as media:
        shown = [shown_number(frame.pixels) for frame in media.sample(32)]
    assert 4 < len(shown) < 12
    assert shown == list(range(len(shown)))
    assert "cut short" in media.warnings[0]


def test_further_pages_are_mentioned(tmp_path):
    with open_media(animation(tmp_path / "a.tiff")) as media:
        assert media.total == 1
        assert "several pictures" in media.warnings[0]


@pytest.mark.parametrize(
    "source",
    [PHOTO, PHOTO / 255, PHOTO.astype(int), PHOTO.astype(np.uint16) * 257, np.asfortranarray(PHOTO)],
    ids=["bytes", "floats", "integers", "16 bits", "strided"],
)
def test_arrays(source):
    assert difference(only_frame(source), PHOTO) == 0


def test_a_callers_image_is_turned_upright_and_left_as_it_was():
    file = BytesIO()
    Image.fromarray(np.rot90(PHOTO)).save(file, "PNG", exif=exif(6))
    image = Image.open(file)
    assert difference(only_frame(image), PHOTO) == 0
    assert difference(np.asarray(image), np.rot90(PHOTO)) == 0


@pytest.mark.parametrize("shape", [(3, 64, 64), (0, 64, 3), (64,), (2, 64, 64, 3)])
def test_an_array_of_another_shape_is_refused(shape):
    with pytest.raises(BadMedia, match="channels last"):
        only_frame(np.zeros(shape, np.uint8))

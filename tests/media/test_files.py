import os

import pytest
from helpers.media import head, write_picture

from evenface.media.files import media_files


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def listed(folder):
    return [path.relative_to(folder).as_posix() for path in media_files([folder])]


def test_a_folder_gives_its_media_sorted_by_path(tmp_path):
    media = ["b.MP4", "a/z.jpg", "a.png", "a b/é.heic", "a/b/c.webm", "folder.jpg/in.gif"]
    touch(tmp_path, *media, "notes.txt", "._a.png", ".thumbnails/a.jpg")
    assert listed(tmp_path) == sorted(media)


def test_media_without_a_known_extension_is_found_by_its_content(tmp_path):
    for name in ("download", "photo.jpg_large"):
        write_picture(tmp_path / name, head(16), format="JPEG")
    (tmp_path / "README").write_text("no picture")
    assert listed(tmp_path) == ["download", "photo.jpg_large"]


def test_named_files_keep_their_order_whatever_they_are(tmp_path):
    named = [tmp_path / name for name in ("z.txt", "missing.jpg", ".hidden.png")]
    assert list(media_files(map(str, named))) == named
    assert list(media_files(str(named[0]))) == named[:1]


@pytest.mark.skipif(os.name == "nt", reason="needs links and named pipes")
def test_links_are_followed_but_not_in_circles_and_pipes_are_not_opened(tmp_path):
    touch(tmp_path, "top/a.jpg", "elsewhere/b.jpg")
    (tmp_path / "top/again").symlink_to(tmp_path / "top")
    (tmp_path / "top/linked").symlink_to(tmp_path / "elsewhere")
    os.mkfifo(tmp_path / "top/pipe")
    assert listed(tmp_path / "top") == ["a.jpg", "linked/b.jpg"]

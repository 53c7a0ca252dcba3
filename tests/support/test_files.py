import errno

import pytest

from evenface.support.errors import EvenfaceError, UsageError
from evenface.support.files import atomic_path, check_output, exclusive_folder
from evenface.support.progress import printable


def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path):
    target = tmp_path / "model.bin"
    target.write_text("earlier")
    with pytest.raises(OSError, match="No space"), atomic_path(target) as temporary:
        temporary.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("model.bin", "earlier")]


def test_an_input_is_not_overwritten_under_another_spelling(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "photo.jpg").touch()
    with pytest.raises(UsageError, match="also an input"):
        check_output(tmp_path / "a" / ".." / "photo.jpg", [None, tmp_path / "photo.jpg"])


def test_two_runs_cannot_write_to_one_folder(tmp_path):
    with exclusive_folder(tmp_path), pytest.raises(EvenfaceError, match="Another run"), exclusive_folder(tmp_path):
        pass
    with exclusive_folder(tmp_path) as folder:
        assert folder == tmp_path


def test_a_file_name_cannot_drive_the_terminal():
    assert printable("é\x1b[2J.jpg") == "é\\x1b[2J.jpg"

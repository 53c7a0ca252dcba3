import errno
import hashlib
import os
import shutil
import subprocess
import sys
import time
import unicodedata
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers.datasets import photo_folders, read_rows, write_tar
from helpers.media import head, scene, write_picture, write_video

import evenface
from evenface.data.crops import encode_png
from evenface.data.faceset import load_faces, read_crop, read_mask
from evenface.data.manifest import group_columns, read_manifest
from evenface.data.preparing import rows as preparing
from evenface.data.preparing.store import Store
from evenface.faces import extract
from evenface.media import watchdog
from evenface.support.errors import EvenfaceError, UsageError
from evenface.support.files import exclusive_folder


@pytest.fixture
def photos(tmp_path):
    return photo_folders(tmp_path / "photos")


@pytest.fixture
def cut_files(monkeypatch):
    """The names of the files that are cut from now on."""
    names, cut = [], preparing.cut_faces
    monkeypatch.setattr(preparing, "cut_faces", lambda job: names.append(Path(job.path).name) or cut(job))
    return names


@pytest.fixture(scope="module")
def many_photos(tmp_path_factory):
    """A folder that takes long enough to interrupt, and what an unbroken run makes of it."""
    folder = tmp_path_factory.mktemp("many")
    evenface.prepare(photo_folders(folder / "photos", 12), folder / "out")
    return folder / "photos", contents(folder / "out")


def contents(folder):
    files = (file for file in folder.rglob("*") if file.suffix in (".png", ".csv"))
    return {file.relative_to(folder): file.read_bytes() for file in files}


def wait_for_a_crop(folder):
    deadline = time.monotonic() + 120
    while not any(folder.glob("crops/*/[!.]*.png")) and time.monotonic() < deadline:
        time.sleep(0.005)


def test_folders_become_crops_and_a_list_of_what_was_skipped(photos, tmp_path, cli):
    write_picture(photos / "real/wall.jpg", scene((99, 99)))
    assert cli("prepare", photos, tmp_path / "out").status == 0
    (photos / "fake/text.jpg").write_text("no picture")
    done = cli("prepare", photos, tmp_path / "out")
    assert done.status == 1
    assert "6 faces from 6 files" in done.out
    assert "text.jpg" in done.err
    skipped = {Path(row["path"]).name: row["reason"].split(":")[0] for row in read_rows(tmp_path / "out/skipped.csv")}
    assert skipped == {"wall.jpg": "no_face", "text.jpg": "unreadable"}
    for row in read_rows(tmp_path / "out/manifest.csv"):
        original = Path(row["file"])
        assert row["label"] == original.parent.name
        assert row["hash"] == hashlib.sha256(original.read_bytes()).hexdigest()
        [seen] = extract.extract_faces(original).tracks[0].sightings
        assert np.array_equal(read_crop(tmp_path / "out" / row["path"]), seen.crop)


def test_a_moved_prepared_folder_gives_what_its_unprepared_manifest_gave(photos, tmp_path):
    (photos / "real/real0.png").rename(photos / unicodedata.normalize("NFD", "real/José 0.png"))
    lines = "My faces\r\nPath;Label;Site\r\nreal\\José 0.png;REAL;=a\r\n\r\nfake\\fake1.png;Fake;b\r\ngone.png;0;c\r\n"
    (photos / "list.csv").write_bytes(lines.encode("utf-8-sig"))
    direct = load_faces(read_manifest(photos / "list.csv"))
    evenface.prepare(photos / "list.csv", tmp_path / "out")
    shutil.rmtree(photos)
    moved = load_faces(read_manifest((tmp_path / "out").rename(tmp_path / "moved here") / "manifest.csv"))
    pd.testing.assert_frame_equal(moved.table.drop(columns="path"), direct.table.drop(columns="path"))
    assert np.array_equal(moved.points, direct.points)
    assert np.array_equal(*([read_crop(path) for path in faces.table["path"]] for faces in (moved, direct)))
    assert moved.table[group_columns(moved.table)].to_dict("list") == {"site": ["=a", "b"]}
    assert list(direct.skipped["site"]) == ["c"]


def test_mixed_rows_keep_their_order_and_only_the_given_files_are_opened(photos, tmp_path, cut_files):
    (photos / "list.csv").write_text("path,label\nreal/real1.png,real\nreal/real2.png,real\n")
    rows = read_manifest([photos / "list.csv", evenface.prepare(photos, tmp_path / "out")])
    cut_files.clear()
    faces = load_faces(rows.iloc[[2, 0, 3]])
    assert [Path(file).name for file in faces.table["file"]] == ["fake0.png", "real1.png", "fake1.png"]
    assert cut_files == ["real1.png"]
    assert load_faces(rows.iloc[:0]).points.shape == (0, 5, 2)


def ffpp_video(root, folder, name, frames, **options):
    kind = "original" if folder.startswith("youtube") else "manipulated"
    return write_video(root / f"{kind}_sequences/{folder}/videos/{name}.mp4", frames, **options)


def test_a_fake_and_its_longer_source_are_cut_at_the_same_frames(tmp_path):
    picture = scene((160, 160), [(16, 16, 128)])
    ffpp_video(tmp_path / "ffpp", "youtube/c23", "000", [picture] * 20)
    ffpp_video(tmp_path / "ffpp", "youtube/c23", "001", [picture] * 9)
    ffpp_video(tmp_path / "ffpp", "FaceSwap/c23", "000_003", [picture] * 13)
    ffpp_video(tmp_path / "ffpp", "Deepfakes/c23", "000_003", [picture])
    table = load_faces(read_manifest(evenface.prepare(tmp_path / "ffpp", tmp_path / "out", frames=3))).table
    assert table.groupby("video")["frame"].apply(list).to_dict() == {
        "000": [0, 6, 12],
        "FaceSwap-000_003": [0, 6, 12],
        "Deepfakes-000_003": [0],
        "001": [0, 4, 8],
    }


def test_the_mask_picks_the_smaller_altered_face_in_the_fake_and_in_its_source(tmp_path):
    root, picture = tmp_path / "ffpp", scene((384, 224), [(0, 0, 224), (250, 50, 128)])
    mask, elsewhere = np.zeros((2, 224, 384, 3), np.uint8)
    mask[90:150, 285:345] = elsewhere[:20, 360:] = 255
    for folder, name, frame in [
        ("youtube/c23", "000", picture),
        ("Deepfakes/c23", "000_003", picture),
        ("Deepfakes/masks", "000_003", mask),
        ("FaceShifter/c23", "001_002", picture),
        ("FaceSwap/c23", "005_006", picture),
        ("FaceSwap/masks", "005_006", elsewhere),
    ]:
        ffpp_video(root, folder, name, [frame] * 2, options={"crf": "0"})
    done = evenface.prepare(root, tmp_path / "out", frames=2)
    table = load_faces(read_manifest(done)).table
    kept = {
        (row.video, row.face, row.faces, int(row.box.split()[0]) > 250, bool(row.mask)) for row in table.itertuples()
    }
    assert kept == {
        ("000", 1, 2, True, False),
        ("Deepfakes-000_003", 1, 2, True, True),
        ("FaceShifter-001_002", 0, 2, False, False),
    }
    aligned = read_mask(table["mask"].max())
    assert (aligned.shape, aligned[230, 192], aligned[5, 5]) == ((384, 384), 255, 0)
    assert list(done.skipped["reason"]) == ["no_face: Its mask marks none of the faces found."]


def test_crops_in_an_archive_are_kept_as_they_are_and_nothing_is_unpacked(tmp_path):
    files = {f"1/fake/7/{n}.png": encode_png(np.full((224, 224, 3), (n, 0, 200), np.uint8)) for n in (100, 20)}
    write_tar(tmp_path / "wild/fake_test/1.tar.gz", files | {"../../../1/fake/7/5.png": b"x"}, "w:gz")
    table = load_faces(read_manifest(evenface.prepare(tmp_path / "wild", tmp_path / "out"))).table
    assert table[["frame", "aligned"]].to_numpy().tolist() == [[20, False], [100, False]]
    assert (read_crop(table["path"][0]) == (20, 0, 200)).all()
    assert {file.parents[1] for file in tmp_path.rglob("*.png")} == {tmp_path / "out/crops"}


def test_crops_made_elsewhere_can_be_aligned_after_all(tmp_path):
    write_picture(tmp_path / "wild/real_test/1/real/7/40.png", head(224))
    [row] = read_rows(evenface.prepare(tmp_path / "wild", tmp_path / "out", align=True))
    assert (row["aligned"], row["frame"]) == ("True", "40")


def test_a_second_run_cuts_only_what_changed_or_went_missing(photos, tmp_path, cut_files):
    rows = read_rows(evenface.prepare(photos, tmp_path / "out"))
    (tmp_path / "out" / rows[0]["path"]).unlink()
    write_picture(photos / "real/real2.png")
    cut_files.clear()
    assert evenface.prepare(photos, tmp_path / "out").faces == 6
    assert sorted(cut_files) == ["fake0.png", "real2.png"]


def test_a_killed_run_resumes_to_the_unbroken_result(many_photos, tmp_path):
    photos, unbroken = many_photos
    with subprocess.Popen([sys.executable, "-m", "evenface", "prepare", photos, tmp_path, "--workers", "1"]) as run:
        wait_for_a_crop(tmp_path)
        run.kill()
    assert not (tmp_path / "manifest.csv").exists()
    (next(tmp_path.glob("crops/*")) / ".half.partial.png").write_bytes(b"half")
    evenface.prepare(photos, tmp_path)
    assert contents(tmp_path) == unbroken


def test_a_cluster_that_loses_a_worker_loses_and_doubles_no_file(many_photos, tmp_path, monkeypatch, cli):
    from distributed import LocalCluster

    photos, unbroken = many_photos
    quiet = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **quiet) as cluster:
        doomed, add = [cluster.workers[0].process.process], Store.add_picture
        killed = doomed[0]

        def kill_a_worker_at_the_first_crop(*arguments):
            if doomed:
                os.kill(doomed.pop().pid, 9)
            return add(*arguments)

        monkeypatch.setattr(Store, "add_picture", kill_a_worker_at_the_first_crop)
        assert cli("prepare", photos, tmp_path, "--cluster", cluster.scheduler_address).status == 0
        assert killed.exitcode
    assert contents(tmp_path) == unbroken


@pytest.mark.parametrize("fault", [partial(os._exit, 1), partial(time.sleep, 600)], ids=["crash", "stall"])
def test_a_crashed_or_stalled_decoder_costs_one_file_until_the_next_run(photos, tmp_path, monkeypatch, fault):
    faults = [fault]

    def fail_once(job):
        with monkeypatch.context() as patch:
            if faults:
                patch.setattr(watchdog, "STALL_SECONDS", 0.2)
            return watchdog.guarded(faults.pop() if faults else job)

    monkeypatch.setattr(extract, "guarded", fail_once)
    first = evenface.prepare(photos, tmp_path / "out", workers=1)
    assert (first.faces, first.failed) == (5, 1)
    assert evenface.prepare(photos, tmp_path / "out").faces == 6


@pytest.mark.parametrize("writer", [(Path, "write_bytes"), (pd.DataFrame, "to_csv")], ids=["crop", "table"])
def test_a_full_disk_leaves_earlier_files_whole(photos, tmp_path, monkeypatch, cli, writer):
    def half_written(*arguments, **_):
        next(each for each in arguments if isinstance(each, Path)).write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    evenface.prepare(photos, tmp_path / "out")
    before = contents(tmp_path / "out")
    write_picture(photos / "real/new.png")
    with monkeypatch.context() as patch:
        patch.setattr(*writer, half_written)
        done = cli("prepare", photos, tmp_path / "out")
    assert done.status == 1
    assert "No space left" in done.err
    assert contents(tmp_path / "out").items() >= before.items()
    assert b"half" not in contents(tmp_path / "out").values()
    assert evenface.prepare(photos, tmp_path / "out").faces == 7


def test_other_settings_or_another_dataset_are_refused(photos, tmp_path):
    evenface.prepare(photos, tmp_path / "out")
    before = contents(tmp_path / "out")
    with pytest.raises(UsageError, match="frames was 32, and is now 8"):
        evenface.prepare(photos, tmp_path / "out", frames=8)
    with pytest.raises(UsageError, match="source was"):
        evenface.prepare(photo_folders(tmp_path / "others", 1), tmp_path / "out")
    assert contents(tmp_path / "out") == before
    assert evenface.prepare(photos.rename(tmp_path / "moved"), tmp_path / "out").faces == 6


def test_no_input_and_no_one_elses_manifest_is_overwritten(photos, tmp_path):
    (tmp_path / "manifest.csv").write_text("path,label\nphotos/real/real0.png,real\n")
    before = contents(tmp_path)
    for source, out in [
        (tmp_path / "manifest.csv", tmp_path),
        (photos, tmp_path),
        (photos, photos),
        (photos, photos / "real"),
    ]:
        with pytest.raises(UsageError, match="Choose a"):
            evenface.prepare(source, out)
    assert contents(tmp_path) == before


def test_an_output_inside_the_dataset_is_not_read_back_as_data(photos):
    assert [evenface.prepare(photos, photos / "real/out").faces for _ in range(2)] == [6, 6]
    with pytest.raises(UsageError, match="already prepared"):
        evenface.prepare(photos / "real/out", photos.parent / "again")


def test_two_runs_cannot_write_to_one_folder(photos, tmp_path):
    with exclusive_folder(tmp_path / "out"), pytest.raises(EvenfaceError, match="Another run is writing"):
        evenface.prepare(photos, tmp_path / "out")


def test_a_dataset_without_any_face_is_an_error_and_does_not_tie_up_the_folder(photos, tmp_path, cli):
    write_picture(tmp_path / "walls/real/wall.png", scene((99, 99)))
    done = cli("prepare", tmp_path / "walls", tmp_path / "out")
    assert done.status == 1
    assert "No file gave a face" in done.err
    assert not (tmp_path / "out/manifest.csv").exists()
    assert cli("prepare", photos, tmp_path / "out").status == 0

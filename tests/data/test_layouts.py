"""Layouts describe files by their names and listings, so most files here are empty."""

import json
import os
import tarfile

import pytest
from helpers.datasets import touch, write_tar

from evenface.data import archives
from evenface.data.layouts.reading import read_source
from evenface.support.errors import EvenfaceError, UsageError


def described(root, *columns, **options):
    rows = read_source(root, **options).rows
    return sorted(rows[list(columns)].itertuples(index=False, name=None))


def listing(path, content):
    touch(path.parent, path.name)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def sides(rows, column):
    return [set(rows[column][rows["split"] == split]) for split in ("train", "val")]


@pytest.fixture
def ffpp(tmp_path):
    for split, pair in {"train": ["000", "003"], "val": ["720", "672"], "test": ["953", "974"]}.items():
        listing(tmp_path / "splits" / f"{split}.json", [pair])
    return touch(
        tmp_path,
        *(f"original_sequences/youtube/c23/videos/{name}.mp4" for name in ("000", "672", "953", "._000")),
        "original_sequences/youtube/raw/videos/000.mp4",
        "manipulated_sequences/Deepfakes/c23/videos/000_003.mp4",
        "manipulated_sequences/Deepfakes/masks/videos/000_003.mp4",
        "manipulated_sequences/FaceShifter/c23/videos/974_953.mp4",
        "manipulated_sequences/Face2Face/c40/videos/000_003.mp4",
    )


DFD = (
    "original_sequences/actors/c23/videos/01__exit_phone_room.mp4",
    "manipulated_sequences/DeepFakeDetection/c23/videos/01_02__exit_phone_room__YVGY8LOK.mp4",
)


def test_faceforensics(ffpp):
    assert described(ffpp, "video", "label", "method", "source", "identity", "donor", "split", compression=["c23"]) == [
        ("000", 0, "", "000", "000", "", "train"),
        ("672", 0, "", "672", "672", "", "val"),
        ("953", 0, "", "953", "953", "", "test"),
        ("Deepfakes-000_003", 1, "Deepfakes", "000", "000", "003", "train"),
        ("FaceShifter-974_953", 1, "FaceShifter", "974", "974", "953", "test"),
    ]
    mask = str(ffpp / "manipulated_sequences/Deepfakes/masks/videos/000_003.mp4")
    assert [row for row in described(ffpp, "video", "mask_path") if row[1]] == [("Deepfakes-000_003", mask)]


def test_options_choose_within_a_download(ffpp):
    assert set(described(ffpp, "compression")) == {("raw",), ("c23",), ("c40",)}
    assert described(ffpp, "video", compression=["c0"]) == [("000",)]
    assert set(described(ffpp, "method", methods=["deepfakes", "F2F"])) == {("",), ("Deepfakes",), ("Face2Face",)}
    with pytest.raises(UsageError, match=r"no method 'FaceSwap'\. It has: Deepfakes, Face2Face, FaceShifter"):
        read_source(ffpp, methods=["FaceSwap"])
    with pytest.raises(UsageError, match=r"no compression 'c30'\. It has: c23, c40, raw"):
        read_source(ffpp, compression=["c30"])


def test_a_folder_within_a_download_keeps_the_official_split(ffpp):
    assert described(ffpp / "manipulated_sequences/FaceShifter", "label", "split") == [(1, "test")]


def test_without_split_files_validation_shares_no_source_or_donor(tmp_path, capsys):
    for one, other in ((f"{n:03}", f"{n ^ 1:03}") for n in range(12)):
        touch(tmp_path, f"original_sequences/youtube/c40/videos/{one}.mp4")
        touch(tmp_path, f"manipulated_sequences/FaceSwap/c40/videos/{one}_{other}.mp4")
    rows = read_source(tmp_path).rows
    train, val = sides(rows, "source")
    assert val and len(train) + len(val) == 12 and not train & val
    assert not sides(rows, "donor")[0] & val
    assert "has no train.json" in capsys.readouterr().err


def test_dfd_beside_faceforensics_is_only_for_testing(ffpp):
    touch(ffpp, *DFD)
    assert described(ffpp, "label", "source", "identity", "donor", layout="dfd") == [
        (0, "01__exit_phone_room", "01", ""),
        (1, "01__exit_phone_room", "01", "02"),
    ]
    assert {split for dataset, split in described(ffpp, "dataset", "split") if dataset == "dfd"} == {"test"}
    assert set(described(ffpp, "dataset", methods=["Deepfakes"])) == {("ffpp",)}


@pytest.mark.parametrize(("inner", "youtube"), [("", "YouTube-real"), ("videos/", "Youtube-real")])
def test_celeb_df(tmp_path, inner, youtube):
    root = touch(tmp_path / "Celeb-DF-v2", f"{youtube}/{inner}00170.mp4")
    for person in range(4):
        touch(root, f"Celeb-real/{inner}id{person}_0007.mp4", f"Celeb-synthesis/{inner}id{person}_id9_0007.mp4")
    lines = "1 YouTube-real/00170.mp4\r\n0 Celeb-synthesis/id1_id9_0007.mp4\r\n1 Celeb-real/id50_0000.mp4\r\n"
    listing(root / "List_of_testing_videos.txt", lines)
    rows = read_source(root).rows
    assert rows[rows["split"] == "test"][["video", "label", "source", "identity", "dataset"]].to_numpy().tolist() == [
        ["id1_id9_0007", 1, "id1_0007", "id1", "celeb-df-v2"],
        ["00170", 0, "00170", "", "celeb-df-v2"],
    ]
    train, val = sides(rows, "source")
    assert val and not train & val


def test_a_celeb_df_list_with_reversed_digits_is_refused(tmp_path):
    listing(touch(tmp_path, "Celeb-real/id0_0000.mp4") / "List_of_testing_videos.txt", "0 Celeb-real/id0_0000.mp4")
    with pytest.raises(EvenfaceError, match="line 1: expected 1 and a real video"):
        read_source(tmp_path)


def dfdc_part(folder, *names):
    records = {"absent.mp4": {"label": "REAL"}}
    for name in names:
        records[f"{name}.mp4"] = {"label": "REAL", "original": None, "split": "train"}
        records[f"{name}x.mp4"] = {"label": "FAKE", "original": f"{name}.mp4", "split": "train"}
        touch(folder, f"{name}.mp4", f"{name}x.mp4")
    listing(folder / "metadata.json", records)


def test_dfdc_in_full(tmp_path):
    dfdc_part(tmp_path / "train/dfdc_train_part_0", "a")
    touch(tmp_path, "validation/v.mp4", "test/videos/t.mp4", "test/videos/u.mp4")
    listing(tmp_path / "validation/labels.csv", "filename,label\nv.mp4,1\n")
    listing(tmp_path / "test/metadata.json", {"t.mp4": {"is_fake": 0}, "u.mp4": {"is_fake": 1}})
    assert described(tmp_path, "video", "label", "source", "split") == [
        ("a", 0, "a", "train"),
        ("ax", 1, "a", "train"),
        ("t", 0, "t", "test"),
        ("u", 1, "", "test"),
        ("v", 1, "", "val"),
    ]


def test_dfdc_without_its_validation_set_holds_out_whole_parts(tmp_path):
    for part in "abc":
        dfdc_part(tmp_path / f"dfdc_train_part_{part}", f"{part}1", f"{part}2")
    train, val = ({video[0] for video in side} for side in sides(read_source(tmp_path).rows, "video"))
    assert train and val and not train & val


def test_kaggles_sample_lists_its_unlabelled_videos(tmp_path):
    dfdc_part(touch(tmp_path, "test_videos/z.mp4") / "train_sample_videos", "a", "b", "c")
    source = read_source(tmp_path)
    train, val = sides(source.rows, "source")
    assert len(source.rows) == 6 and val and not train & val
    assert list(source.problems["path"]) == [(tmp_path / "test_videos/z.mp4").as_posix()]


@pytest.mark.parametrize("inner", ["", "videos/"])
def test_dfdc_preview(tmp_path, inner):
    records = {
        "original_videos/11/11_A_001.mp4": {"label": "real", "set": "train"},
        "method_A/11/11_A/22_11_A_001.mp4": {"label": "fake", "set": "train", "target_id": 11, "swapped_id": 22},
        "method_B/11/11_A/22_11_A_001.mp4": {"label": "fake", "set": "test"},
    }
    listing(touch(tmp_path, *(key.replace("/", f"/{inner}", 1) for key in records)) / "dataset.json", records)
    assert described(tmp_path, "method", "label", "split", "source", "identity", "donor") == [
        ("", 0, "train", "11_A_001", "11", ""),
        ("method_A", 1, "train", "11_A_001", "11", "22"),
        ("method_B", 1, "test", "11_A_001", "11", "22"),
    ]


def test_wilddeepfake_packed_or_not(tmp_path):
    write_tar(tmp_path / "fake_test/1.tar.gz", {f"./1/fake/131/{n}.png": b"x" for n in (9, 10, 11, 100, 1057)})
    write_tar(tmp_path / "real test/1.tar.gz", {"1/real/131/5.png": b"x"}, "w:gz")
    touch(tmp_path, "real test/1/real/131/5.png", "real_train/1/real/131/2.png")
    assert described(tmp_path, "video", "label", "split", "frame", "cropped", frames=3) == [
        *(("fake_test/1/131", 1, "test", frame, "true") for frame in ("1057", "11", "9")),
        ("real_test/1/131", 0, "test", "5", "true"),
        ("real_train/1/131", 0, "train", "2", "true"),
    ]


def test_an_archive_past_a_limit_or_cut_short_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MEMBER_BYTES", 50_000)
    folder = tmp_path / "real_test"
    write_tar(folder / "1.tar.gz", {"1/real/0/0.png": bytes(50_001)})
    write_tar(folder / "2.tar.gz", {f"2/real/0/{n}.png": bytes(50_000) for n in range(40)}, "w:gz")
    write_tar(folder / "3.tar.gz", {"3/real/0/" + "long" * 300_000 + ".png": b"x"}, "w:gz")
    os.truncate(write_tar(folder / "4.tar.gz", {f"4/real/0/{n}.png": b"x" for n in range(3)}), 1024 + 100)
    touch(folder, "5.tar.gz")
    source = read_source(tmp_path)
    assert list(source.rows["path"]) == [f"{folder.as_posix()}/4.tar.gz/4/real/0/0.png"]
    assert [reason.split(":")[0] for reason in source.problems["reason"]] == ["too_large"] * 3 + ["unreadable"] * 2


def test_links_and_climbing_names_in_an_archive_are_passed_over(tmp_path):
    link = tarfile.TarInfo("1/real/0/1.png")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "other.png")
    file = write_tar(tmp_path / "1.tar", {link: None, "../1/real/0/2.png": b"x", "1/real/0/3.png": b"three"})
    members, damage = archives.list_members(str(file))
    assert (list(members), damage) == (["1/real/0/3.png"], "")
    with archives.MemberReader() as reader:
        assert reader.read(members["1/real/0/3.png"]) == b"three"


@pytest.mark.parametrize("wrapper", ["", "images/AI-Face/"])
@pytest.mark.parametrize(("code", "age"), [(5, "senior"), (2, "adult"), (3, "3")])
def test_ai_face_version_2(tmp_path, wrapper, code, age):
    touch(tmp_path, f"{wrapper}Real/FFHQ/1.png", f"{wrapper}deepfakes/dfd/test/1.png")
    write_tar(tmp_path / f"{wrapper}GANs/AttGAN.tar", {"AttGAN/test/1.png": b"x"})
    rows = ["Real/FFHQ/1.png,0,0,0", "GANs/AttGAN/test/1.png,1,1,5", "deepfakes/dfd/test/1.png,0,1,4"]
    rows.append("GANs/STGAN/test/1.png,1,1,5")  # absent, though its ending is not
    lines = "".join(f"/home/maker/{row},{code}\n" for row in rows)
    listing(tmp_path / "test.csv", f"Image Path,Target,Gender,Intersection,Predicted Age\n{lines}")
    assert described(tmp_path, "label", "method", "kind", "split", "gender", "skin_tone", "age") == [
        (0, "", "", "test", "female", "light", age),
        (0, "", "", "test", "male", "medium", age),
        (1, "AttGAN", "generated", "test", "male", "dark", age),
    ]


def test_ai_face_version_1_has_other_groups(tmp_path):
    header = "Image Path,Ground Truth Gender,Ground Truth Age,Ground Truth Race,Intersection,Target"
    listing(tmp_path / "train.csv", f"{header}\n/x/DMs/Palette/1.png,1,2,0,0,1\n")
    with pytest.raises(EvenfaceError, match="None of the pictures"):
        read_source(tmp_path)
    touch(tmp_path, "DMs/Palette/1.png")
    assert described(tmp_path, "method", "gender", "age", "race") == [("Palette", "male", "senior", "asian")]


def test_the_fairness_papers_crops(tmp_path):
    header = "img_path,label,ismale,isasian,iswhite,isblack,intersec_label"
    touch(tmp_path, "crops/a.png", "crops/b.png", "crops/c.png")
    listing(tmp_path / "faketrain.csv", f"{header},spe_label\n/maker/crops/a.png,1,1,-1,-1,1,1,4\n")
    listing(tmp_path / "realval.csv", f"{header}\n/maker/crops/b.png,0,-1,-1,1,-1,6\n")
    listing(tmp_path / "test.csv", f"{header}\n/maker/crops/c.png,1,-1,1,-1,-1,4\n")
    assert described(tmp_path, "split", "label", "method", "gender", "race", "cropped") == [
        ("test", 1, "", "female", "asian", "true"),
        ("train", 1, "NeuralTextures", "male", "white", "true"),
        ("val", 0, "", "female", "black", "true"),
    ]


def test_deepfakebench_takes_labels_and_splits_from_either_listing(tmp_path):
    fake = "FaceForensics++/manipulated_sequences/Deepfakes/c23"
    root = touch(
        tmp_path / "rgb",
        *(f"{fake}/{name}" for name in ("frames/953_974/012.png", "masks/953_974/012.png", "frames/953_974/1000.png")),
        "Celeb-DF-v2/Celeb-real/frames/id0_0000/000.png",
        "DFDC/test/frames/abc/003.png",
    )
    listing(root / "FaceForensics++/test.json", [["953", "974"]])
    celeb = {"id0_0000": {"label": "CelebDFv2_real", "frames": ["Celeb-DF-v2\\Celeb-real\\frames\\id0_0000\\000.png"]}}
    splits = dict.fromkeys(("test", "train", "val"), celeb)
    listing(tmp_path / "dataset_json/Celeb-DF-v2.json", {"Celeb-DF-v2": {"CelebDFv2_real": splits}})
    record = {"label": "DFDC_Fake", "frames": ["/maker/rgb/DFDC/test/frames/abc/003.png"]}
    splits = {"test": {"abc": record, "empty": record | {"frames": []}}, "val": record}
    listing(tmp_path / "dataset_json/DFDC.json", {"DFDC": {"DFDC_Fake": splits}})
    assert described(root, "dataset", "label", "split", "source", "frame", "mask_path") == [
        ("celeb-df-v2", 0, "test", "id0_0000", "0", ""),
        ("dfdc", 1, "test", "", "3", ""),
        ("ffpp", 1, "test", "953", "1000", ""),
        ("ffpp", 1, "test", "953", "12", (root / fake / "masks/953_974/012.png").as_posix()),
    ]


def test_videos_win_over_the_crops_beside_them(ffpp):
    before = described(ffpp, "path")
    touch(ffpp, "original_sequences/youtube/c23/frames/000/000.png")
    assert described(ffpp, "path") == before
    assert described(ffpp, "video", "cropped", layout="deepfakebench") == [("000", "true")]


def test_real_and_fake_folders_in_their_usual_spellings(tmp_path):
    touch(tmp_path, "Train/REAL/a.JPG", "valid/1_fake/gan/b.png", "fake/test/c.mp4", "real/notes.txt", "unreal/d.jpg")
    assert described(tmp_path, "split", "label", "method", "video") == [
        ("test", 1, "", "fake/test/c.mp4"),
        ("train", 0, "", ""),
        ("val", 1, "gan", ""),
    ]
    assert list(read_source(tmp_path).problems["path"]) == [(tmp_path / "unreal/d.jpg").as_posix()]


def test_a_folder_under_both_labels_is_a_person_and_is_not_split(tmp_path):
    touch(tmp_path, *(f"{label}/{person}/{n}.jpg" for label in ("real", "fake") for person in "abcd" for n in range(9)))
    rows = read_source(tmp_path).rows
    train, val = sides(rows, "identity")
    assert train | val == set("abcd") and val and not train & val
    assert set(rows["method"]) == {""}


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_linked_folders_are_followed_once(tmp_path):
    root = touch(tmp_path, "elsewhere/a.jpg", "set/fake/b.jpg") / "set"
    (root / "real").symlink_to(tmp_path / "elsewhere")
    (root / "fake/loop").symlink_to(root)
    assert described(root, "label") == [(0,), (1,)]


@pytest.mark.parametrize(("files", "state"), [((), "is empty"), (("holiday/a.jpg", "b.mp4"), "has 2 files but no")])
def test_a_wrong_folder_is_named_with_what_was_looked_for(tmp_path, files, state):
    with pytest.raises(EvenfaceError) as refusal:
        read_source(touch(tmp_path, *files))
    assert all(text in str(refusal.value) for text in (f"{tmp_path} {state}", "real/ and fake/", "Celeb-synthesis/"))

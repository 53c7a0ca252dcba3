import pandas as pd
import pytest
from helpers.datasets import read_rows
from hypothesis import given
from hypothesis import strategies as st

from evenface.data.manifest import group_columns, read_manifest
from evenface.data.tables import read_table, write_table
from evenface.support.errors import EvenfaceError

CLEAN = "path,label,identity,split\nmes photos/é 1.jpg,real,007,train\nb.jpg,fake,,\n"
AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "backslashes": CLEAN.replace("mes photos/", ".\\mes photos\\"),
    "capitals": CLEAN.replace("real", "REAL").replace("fake", "Fake").replace("path,label", "Path,LABEL"),
    "numbers": CLEAN.replace("real", "0").replace("fake", "1.0"),
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n   \n"),
    "title": "Faces, labels, and more, by us, 2024\n\n" + CLEAN,
    "Excel's separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes after spaces": CLEAN.replace(",real,007", ', "real", "007"'),
    "empty last columns": CLEAN.replace("\n", ",,\n"),
    "short rows": CLEAN.replace("fake,,", "fake"),
    "R's missing values": CLEAN.replace("fake,,", "fake,NA,NA"),
    "split spelled out": CLEAN.replace("train", "Training"),
}


def saved(folder, text, name="faces.csv"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


@pytest.mark.parametrize("text", AS_PEOPLE_SAVE_IT.values(), ids=AS_PEOPLE_SAVE_IT)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read_manifest(saved(tmp_path, text)).to_dict("list") == {
        "path": [str(tmp_path / "mes photos" / "é 1.jpg"), str(tmp_path / "b.jpg")],
        "label": [0, 1],
        "split": ["train", ""],
        "dataset": ["faces", "faces"],
        "method": ["", ""],
        "video": ["", ""],
        "source": ["", ""],
        "identity": ["007", ""],
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("path,label\n", "lists no files"),
        ("file,label\na.jpg,real\n", "no 'path' column. Its columns are: file, label"),
        ("title\npath,label\na.jpg,real\n\nb.jpg,maybe\n", "row 5: the label 'maybe'"),
        ("path,label\na.jpg,TRUE\n", "row 2: the label 'TRUE'"),
        ("path,label\n,real\n", "row 2: the path is empty"),
        ("path,label,split\na.jpg,real,holdout\n", "row 2: split is 'holdout'"),
        ("path,label,Label\na.jpg,real,fake\n", "two columns named 'label'"),
        ("path,label\na,b.jpg,real\n", "row 2: there are 3 cells for 2 columns"),
        ('path,label,note\na.jpg,real,"open\nb.jpg,fake,x\n', "row 2: a quotation mark"),
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (b"path,label\n" + b"a.jpg,real\n" * 2000 + "é.jpg,real\n".encode("cp1252"), "CSV UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        (b"PK\x03\x04...", "workbook"),
        (b"PAR1...", "can't be read as a table"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_an_unusable_manifest_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(EvenfaceError, match=cause):
        read_manifest(saved(tmp_path, text))


def test_parquet_ids_become_text(tmp_path):
    table = {"path": ["a.jpg", "../b.jpg"], "label": [1, 0], "identity": [7, None], "video": ["007", None]}
    pd.DataFrame(table, index=[5, 9]).to_parquet(tmp_path / "faces.parquet")
    rows = read_manifest(tmp_path / "faces.parquet")
    assert rows[["label", "identity", "video"]].to_numpy().tolist() == [[1, "7", "007"], [0, "", ""]]
    assert rows["path"][1] == str(tmp_path.parent / "b.jpg")
    assert group_columns(rows) == []


def test_several_manifests_join_and_keep_the_users_own_columns_as_groups(tmp_path):
    first = saved(tmp_path, "path,label,mask\na.jpg,real,surgical\n", "train.csv")
    rows = read_manifest([first, saved(tmp_path, "path,label,Age\nb.jpg,fake,30\n", "extra.csv")])
    assert rows[group_columns(rows)].to_dict("list") == {"given_mask": ["surgical", ""], "age": ["", "30"]}
    assert list(rows["dataset"]) == [tmp_path.name, "extra"]


def test_a_formula_is_written_as_text_and_a_number_as_a_number(tmp_path):
    write_table(pd.DataFrame({"=name": ["=1+1", "@home", "-1.5"]}), tmp_path / "t.csv")
    assert [row["'=name"] for row in read_rows(tmp_path / "t.csv")] == ["'=1+1", "'@home", "-1.5"]


@given(st.lists(st.text("a1é,;\"'=-+@\n .", max_size=6).map(str.strip), min_size=1, max_size=5))
def test_any_text_survives_writing_and_reading(tmp_path_factory, cells):
    file = tmp_path_factory.mktemp("table") / "t.csv"
    write_table(pd.DataFrame({"path": "p", "label": "real", "note": cells}), file)
    assert list(read_table(file, required=("path", "label"))["note"]) == cells


def test_both_spellings_of_an_accent_name_one_person(tmp_path):
    rows = read_manifest(saved(tmp_path, "path,label,identity\na.jpg,real,Jos\u00e9\nb.jpg,real,Jose\u0301\n"))
    assert list(rows["identity"]) == ["Jos\u00e9"] * 2

"""Which rows a study trains and tests on."""

import pandas as pd
import pytest
from helpers.studies import METHODS
from hypothesis import given
from hypothesis import strategies as st

from evenface.data.manifest import with_id_columns
from evenface.studies.definition import load_study
from evenface.studies.selection import Data, Missing

STUDY = load_study("comparison")


def videos(dataset, splits=("train", "train", "val", "test"), methods=METHODS, **columns):
    rows = [
        {"path": f"/{dataset}/{method}/{person}.mp4", "label": int(bool(method)), "split": split, "method": method}
        | {"source": str(person), "video": f"{method}{person}", **columns}
        for person, split in enumerate(splits)
        for method in ("", *methods)
    ]
    return with_id_columns(pd.DataFrame(rows), dataset)


def data(*frames, **stand_ins):
    return Data(pd.concat(frames, ignore_index=True).fillna(""), STUDY, stand_ins)


def test_methods_are_kept_apart_in_training_and_validation():
    given = data(videos("FaceForensics++", methods=("FF-DF", "face2face", "FaceSwap", "NT")))
    train, test = given.training("all but DF").rows, given.testing("DF", "all but DF").rows
    assert (set(train["method"]), set(train["split"])) == ({"", "face2face", "FaceSwap", "NT"}, {"train", "val"})
    assert (set(test["method"]), set(test["split"])) == ({"", "FF-DF"}, {"test"})


def test_compression_levels_are_never_mixed():
    given = data(videos("ffpp", compression="c23"), videos("ffpp", compression="c40"))
    assert set(given.training("FF++").rows["compression"]) == {"c23"}
    assert set(given.training("DF").rows["compression"]) == {"c40"}
    assert given.training("DF").differs == ()
    only_high = data(videos("ffpp", compression="c23"))
    assert only_high.training("DF").differs == ("ffpp is not known to be at c40",)
    with pytest.raises(Missing, match="no rows at compression c40"):
        only_high.training("FF++ c40")


@given(st.lists(st.sampled_from(["", "train"]), min_size=4, max_size=12), st.booleans())
def test_a_dataset_without_test_rows_is_never_tested_on_what_it_trains_on(splits, validated):
    given = data(videos("dfd", splits + ["val"] * validated, ["swap"]))
    train, test = given.training("DFD").rows, given.testing("DFD", "DFD").rows
    assert len(test)
    assert set(train["source"]).isdisjoint(test["source"])
    assert len(given.testing("DFD", "FF++").rows) == 2 * (len(splits) + validated)


def test_a_stand_in_is_named():
    chosen = data(videos("mine"), ffpp="mine").training("FF++")
    assert "mine stands in for ffpp" in chosen.differs
    assert len(data(videos("mine")).training("NT").rows) == 6  # known by its methods
    with pytest.raises(Missing):
        data(videos("mine")).training("FF++")


def test_a_set_is_known_by_its_own_rows_and_files(tmp_path):
    rows = videos("ffpp")
    rows.loc[0, "path"] = str(tmp_path / "a.mp4")
    (tmp_path / "a.mp4").write_bytes(b"one")
    before = data(rows).training("FF++").digest
    assert data(videos("dfdc", gender="female"), rows).training("FF++").digest == before
    assert data(rows.assign(label=1 - rows["label"])).training("FF++").digest != before
    (tmp_path / "a.mp4").write_bytes(b"another")
    assert data(rows).training("FF++").digest != before

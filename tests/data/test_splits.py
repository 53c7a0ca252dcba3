from itertools import permutations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenface.data.manifest import with_id_columns
from evenface.data.splits import training_rows, units, with_validation
from evenface.support.errors import UsageError


def table(rows):
    filled = [{"path": f"/data/set/{number}.jpg", "label": 0} | row for number, row in enumerate(rows)]
    return with_id_columns(pd.DataFrame(filled).fillna(""), "set")


def families(count):
    return table(
        {"label": label, "video": f"{person}-{label}", "source": f"{person}-0", "identity": f"p{person // 2}"}
        for person in range(count)
        for label in (0, 1)
    )


def test_units_follow_chains_of_shared_ids():
    rows = [{"video": "a"}, {"source": "a", "identity": "x"}, {"identity": "x"}, {}, {}, {"identity": "a"}]
    assert list(units(table(rows))) == [0, 0, 0, 1, 2, 3]


@given(st.integers(4, 60), st.integers(0, 2**32))
def test_held_out_rows_share_no_person_or_source_with_training(count, seed):
    rows = families(count)
    train, val = training_rows(rows, seed)
    assert len(train) + len(val) == len(rows)
    assert set(train["label"]) == set(val["label"]) == {0, 1}
    assert not any(set(train[column]) & set(val[column]) for column in ("identity", "source"))


def test_about_a_tenth_is_held_out_and_the_seed_chooses_it():
    rows = table([{}] * 2000)
    first, second = (set(training_rows(rows, seed)[1]["path"]) for seed in (0, 1))
    assert 150 < len(first) < 250
    assert len(first & second) < 50


def test_preparing_reordering_or_moving_does_not_change_what_is_held_out():
    rows = table([{}] * 100)
    moved = rows["path"].str.replace("/data", "/elsewhere")
    crops = pd.concat([rows.assign(file=moved, path=f"crop{n}") for n in range(3)]).iloc[3:].iloc[::-1]
    assert set(training_rows(crops)[1]["file"]) == set(moved[training_rows(rows)[1].index])


def test_given_splits_are_kept_and_a_dataset_without_any_gets_its_own():
    given_splits = [{"split": split} for split in ("train", "val", "test")]
    train, val = training_rows(table(given_splits + [{"dataset": "other"}] * 5))
    assert list(train["split"][train["dataset"] == "set"]) == ["train"]
    assert list(val["split"][val["dataset"] == "set"]) == ["val"]
    assert "other" in set(train["dataset"]) & set(val["dataset"])


def test_a_row_without_a_split_is_not_trained_on_if_its_source_is_a_test_video(capsys):
    rows = table([{"split": "train"}, {"split": "val"}, {"split": "test", "video": "v"}, {"source": "v"}, {}])
    assert list(training_rows(rows)[0].index) == [0, 4]
    assert "1 rows without a split are left out" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("trained", "tested", "report"),
    [
        ({"identity": "ann"}, {"identity": "ann"}, "identities in both train and test: 1, such as ann"),
        ({"donor": "ann"}, {"identity": "ann"}, "identities in both train and test: 1, such as ann"),
        ({"source": "007"}, {"video": "007"}, "videos in both train and test: 1, such as 007"),
        ({"hash": "ab"}, {"hash": "ab"}, "files in both train and test: 1, such as /data/set/0.jpg"),
        ({"identity": "ann"}, {"identity": "bob"}, ""),
    ],
)
def test_whatever_is_in_two_splits_is_reported(capsys, trained, tested, report):
    training_rows(table([trained | {"split": "train"}, {"split": "val"}, tested | {"split": "test"}]))
    said = capsys.readouterr().err
    assert report in said
    assert bool(said) == bool(report)


def test_where_everyone_is_swapped_with_everyone_the_fakes_that_cross_stay_out():
    swaps = [{"label": 1, "identity": a, "donor": b} for a, b in permutations("abcdef", 2)]
    rows = with_validation(table([{"identity": person} for person in "abcdef"] + swaps))
    train, val = (rows[rows["split"] == split] for split in ("train", "val"))
    assert set(train["label"]) == set(val["label"]) == {0, 1}
    assert {*train["identity"], *train["donor"]} & {*val["identity"], *val["donor"]} == {""}


def test_one_person_is_too_few_to_validate_on():
    with pytest.raises(UsageError, match="too few separate people"):
        training_rows(families(2))

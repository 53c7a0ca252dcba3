from collections import Counter

import numpy as np
import pandas as pd
import pytest
import torch
from helpers.datasets import prepared_manifest

from evenface.data.batch import Needs, PseudoFakes
from evenface.data.batches import Batches
from evenface.data.faceset import load_faces, read_crop
from evenface.data.labels import Labels, check_needs
from evenface.data.manifest import read_manifest
from evenface.data.window import cut_window
from evenface.recipes.loading import load_recipe
from evenface.support.errors import UsageError


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    return load_faces(read_manifest(prepared_manifest(tmp_path_factory.mktemp("d"), people={"train": 4}, masks=True)))


def batches(faces, needs, **settings):
    return Batches(faces, load_recipe("ori", {"batch_size": 8, "image_size": 48} | settings), needs)


def test_an_epoch_shows_each_face_once(faces):
    sampler = batches(faces, Needs(), balance=False).sampler
    assert sorted(pick.row for number in range(3) for pick in sampler[number]) == list(range(24))


def test_training_sees_what_scanning_sees(faces):
    source = batches(faces, Needs(), augment={"mirror": 0}, window={"x": 76, "y": 105, "side": 232})
    crops = np.stack([read_crop(faces.table["path"][pick.row]) for pick in source.sampler[0]])
    scanned = cut_window(torch.from_numpy(crops), source.recipe.window, 48)
    assert (source[0].to(torch.device("cpu")).images - scanned).abs().max() < 1.5 / 255


def test_source_pairs_match_video_and_frame(faces):
    picks = batches(faces, Needs(pairs="source")).sampler[5]
    rows = faces.table.iloc[[pick.row for pick in picks]]
    assert rows["label"].tolist() == [0] * 4 + [1] * 4
    assert rows[["source", "frame"]][:4].to_numpy().tolist() == rows[["source", "frame"]][4:].to_numpy().tolist()


def test_views_masks_and_smoothed_targets(faces):
    needs = Needs(views=True, masks=True)
    batch = batches(faces, needs, label_smoothing=0.2, augment={"noise": 1})[0].to(torch.device("cpu"))
    assert batch.targets.tolist() == pytest.approx([0.1] * 4 + [0.9] * 4)
    assert batch.masks.mean((1, 2, 3)).tolist() == pytest.approx([0] * 4 + [160 * 144 / 384**2] * 4, abs=0.002)
    assert batch.views.shape == batch.images.shape and not torch.equal(batch.views, batch.images)


def test_pseudo_fakes_take_their_share_and_are_labelled(faces):
    source = batches(faces, Needs(pseudo_fakes=PseudoFakes((("mouth", 1),), share=0.75)))
    assert Counter(pick.maker for n in range(5) for pick in source.sampler[n][4:]) == {"mouth": 15, None: 5}
    assert source.methods == ("reenact", "swap", "mouth")
    batch = source[0]
    assert batch.labels.tolist() == batch.kinds.tolist() == [0] * 4 + [1] * 4
    assert batch.methods[:7].tolist() == [0, 0, 0, 0, 3, 3, 3]
    assert torch.equal(batch.sources[:3], batch.sources[4:7])
    donors = [(pick.row, pick.donor) for pick in source.sampler[0][:3]]
    assert all(faces.table["source"][row] != faces.table["source"][donor] for row, donor in donors)


def test_generated_faces_are_told_by_name_or_by_the_kind_column(faces):
    names = ["StyleGAN2", "sdxl", "StableDiffusion1.5", "Deepfakes", "FaceSwap", "FSGAN", "mine", "StarGAN"]
    table = faces.table[:8].assign(label=1, method=names)
    assert Labels.of(table, Needs()).columns["kinds"].tolist() == [2, 2, 2, 1, 1, 1, 1, 2]
    table = table.assign(kind=[""] * 6 + ["Generated", "altered"])
    assert Labels.of(table, Needs()).columns["kinds"].tolist() == [2, 2, 2, 1, 1, 1, 2, 1]


@pytest.mark.parametrize(
    ("needs", "change", "message"),
    [
        (Needs(groups=("age",)), {}, "column 'age'"),
        (Needs(methods=3), {}, "at least 3"),
        (Needs(pairs="source"), {"source": ""}, "original"),
        (Needs(), {"label": 0}, "no forged faces"),
        (Needs(), {"label": 1}, "no genuine faces"),
    ],
)
def test_a_manifest_that_cannot_supply_a_need_is_refused(faces, needs, change, message):
    with pytest.raises(UsageError, match=message):
        check_needs(pd.DataFrame(faces.table).assign(**change), {"method": needs})

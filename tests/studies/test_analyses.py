"""Triplets, the loss surface and the tables' forms, against values worked out by hand."""

import re

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from evenface.studies.definition import Published
from evenface.studies.formats import latex, markdown
from evenface.studies.probes import loss_surface
from evenface.studies.sheet import Cell, Column, Quantity, Sheet
from evenface.studies.triplets import find_triplets, triplet_distances


def test_a_triplet_is_a_fake_its_targets_nearest_frame_and_its_donor():
    faces = pd.DataFrame(
        [
            (0, "001", "001", 0),
            (0, "001", "001", 30),
            (0, "002", "002", 0),
            (1, "Deepfakes-001_002", "001", 25),
            (1, "Deepfakes-001_009", "001", 0),  # its donor is absent
        ],
        columns=["label", "video", "source", "frame"],
    ).assign(identity="")
    assert find_triplets(faces, 10) == [(3, 1, 2)]


def test_distances_between_flat_pictures():
    fake, target, donor = (np.full((384, 384, 3), level, np.uint8) for level in (51, 0, 255))
    pixels, power, *_ = triplet_distances(fake, target, donor)
    assert pixels == pytest.approx(np.array([0.4, 2, 0]) * 256 * 3**0.5, rel=1e-4)
    # All of the power lies at frequency 0, and black and white have the same.
    assert power == pytest.approx(np.array([1 - 0.6**2, 0, 0]) * 256**2 * 3**0.5, rel=1e-4, abs=1)


def test_a_step_across_the_loss_surface_is_a_share_of_each_filters_length():
    layer = torch.nn.Linear(2, 2)
    layer.weight.data = centre = torch.tensor([[3.0, 4.0], [0.0, 1.0]])
    centre = centre.clone()
    surface = loss_surface(layer, lambda: float((layer.weight - centre).norm(dim=1).sum()), np.array([-0.5, 0, 0.5]))
    assert surface[1] == pytest.approx([3, 0, 3])
    assert surface[:, 1] == pytest.approx([3, 0, 3])


def sheet(label="ours"):
    columns = [Column("FF++", "auc", Quantity("AUC %")), Column("DFD", "auc", Quantity("AUC %"))]
    return Sheet("t", "Title", columns, {label: [Cell([90, 92, 94]), Cell([70], "failed")]}, [])


@pytest.mark.parametrize(("differs", "mark"), [([], ""), (["other crops"], "†")])
def test_a_published_figure_stands_beside_ours(differs, mark):
    table = sheet()
    published = Published(source="a paper", values={"ours": [98.5, None], "theirs": [1, 2]})
    table.add_published(published, ["FF++", "DFD"], ["auc"], differs)
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in markdown(table).splitlines()[4:6]]
    assert lines == [
        ["ours", f"92.00 ± 2.00 [98.50{mark}]", "70.00 (n=1)"],
        ["theirs", f"– [1.00{mark}]", f"– [2.00{mark}]"],
    ]
    assert ("Not comparable: other crops" in markdown(table)) == bool(differs)


@given(st.text("a |\\&%{}\n$#_", min_size=1))
def test_a_rows_name_stays_in_its_cell(label):
    row = re.sub(r"\\.", "", markdown(sheet(label)).splitlines()[4])
    assert row.count("|") == 4
    row = re.sub(r"\\textb\w+\{\}|\$\\pm\$|\\.", "", latex(sheet(label)).splitlines()[9])
    assert re.findall(r"[&%{}$#_]", row) == ["&", "&"]

"""Recipes that ask more of a batch than images and labels, through the command line."""

import pandas as pd
import pytest
from helpers.datasets import prepared_manifest
from helpers.networks import tiny_recipe

import evenface
from evenface.model.model import Model


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return prepared_manifest(tmp_path_factory.mktemp("data"), frames=1, masks=True)


@pytest.mark.parametrize("name", ["pg-fdd", "dcl"])
def test_pairs_methods_groups_views_and_masks_reach_the_detector(name, manifest, tmp_path):
    path = evenface.train(tiny_recipe(name), manifest, tmp_path, steps=2, workers=0)
    assert Model.open(path).recipe.detector == name


@pytest.mark.parametrize(("name", "column"), [("ucf", "method"), ("pg-fdd", "race")])
def test_a_missing_column_is_refused_before_any_training(name, column, manifest, tmp_path, cli):
    lacking = manifest.with_name(f"no-{column}.csv")
    pd.read_csv(manifest, dtype=str).drop(columns=column).to_csv(lacking, index=False)
    finished = cli("train", name, "--data", lacking, "--out", tmp_path / "run")
    assert finished.status == 2 and name in finished.err and column in finished.err
    assert not list(tmp_path.rglob("*.*"))


@pytest.mark.parametrize("name", ["ucf", "pg-fdd"])
def test_anchoring_is_refused_where_the_paper_leaves_it_out(name, manifest, tmp_path, cli):
    finished = cli("train", name, "--data", manifest, "--out", tmp_path, "addons.anchoring=true")
    assert finished.status == 2 and "several encoders" in finished.err

"""A small model that really tells one forged head from the genuine one, and files to scan with it."""

import json
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
import torch
from helpers.media import head, scene, write_picture, write_video

from evenface.faces.extract import extract_faces
from evenface.model.model import Model
from evenface.scanning.sample import forge_in_place

SIDE = 160


@cache
def heads():
    """The genuine head and its forgery."""
    genuine = head(SIDE)
    return genuine, forge_in_place(genuine, extract_faces(genuine).tracks[0].sightings[0])


def crowd(size, forged=()):
    """A row of heads, forged at the given places."""
    return scene((size * SIDE, 2 * SIDE), [(i * SIDE, 64, heads()[i in forged]) for i in range(size)])


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture(scope="session")
def keen_model(tiny_model, tmp_path_factory):
    """The tiny model with its last layer fitted: a logit near -3 for the genuine head and 9 for the forged."""
    model, rng = Model.open(tiny_model, device="cpu"), np.random.default_rng(0)
    crops, targets = [], []
    for pixels, target in ((crowd(1), -3), (crowd(1, [0]), 9)):
        crop = extract_faces(pixels).tracks[0].sightings[0].crop
        for _ in range(150):
            jitter = cv2.getRotationMatrix2D((192, 192), rng.uniform(-4, 4), rng.uniform(0.94, 1.06))
            jitter[:, 2] += rng.uniform(-6, 6, 2)
            crops.append(cv2.warpAffine(crop, jitter, (384, 384), borderMode=cv2.BORDER_REPLICATE))
            targets.append(target)
    with torch.no_grad():
        features = torch.cat([model.network.run(model.inputs(crops[i : i + 50])).features for i in range(0, 300, 50)])
    mean, targets = features.double().mean(0), torch.tensor(targets).double()
    centred = features.double() - mean
    gram = centred.T @ centred
    weight = torch.linalg.solve(gram + 1e-3 * gram.diag().mean() * torch.eye(len(gram)), centred.T @ targets)
    fitted = {"head.weight": weight[None].float(), "head.bias": (targets.mean() - mean @ weight)[None].float()}
    path = tmp_path_factory.mktemp("keen") / "keen.safetensors"
    replace(model, contents=replace(model.contents, tensors=model.contents.tensors | fitted)).save(path)
    return path


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """A folder with one file of each sort."""
    folder = tmp_path_factory.mktemp("samples")
    write_picture(folder / "genuine.png", crowd(1))
    write_picture(folder / "forged.png", crowd(1, [0]))
    write_picture(folder / "landscape.jpg", scene((96, 64)))
    write_video(folder / "clip.mp4", [crowd(1)] * 3 + [crowd(1, [0])] * 3, options={"crf": "4"})
    (folder / "broken.jpg").write_text("not a picture")
    return folder

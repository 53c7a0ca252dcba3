"""Whether heatmaps mean something: the share of the heat that falls inside a pseudo-fake's known mask.

    python benchmarks/heatmaps.py GENUINE_FOLDER [--model FILE] [--faces 25]

Even heat would give the mask's share of the area. A map that always lit up the middle would beat that too, so the
same mask is also laid over the heatmap of the genuine face.
"""

import argparse
import random
from itertools import islice

import numpy as np
import torch

from evenface.data.pseudo_fakes import Face, forge
from evenface.faces.extract import extract_faces
from evenface.media.files import media_files
from evenface.model.model import Model
from evenface.scanning.explaining import explain
from evenface.support.progress import track

MAKERS = ("self-blend", "swap", "smooth", "mouth")


def genuine_faces(folder):
    files = list(media_files(folder))
    random.Random(0).shuffle(files)
    for file in files:
        if tracks := extract_faces(file, frames=1).tracks:
            yield Face(tracks[0].sightings[0].crop, tracks[0].sightings[0].crop_points)


def heat_of(model, crop):
    heat = explain(model.network, model.inputs([crop])[0]).heat
    return heat / heat.sum() if heat.any() else np.full_like(heat, 1 / heat.size)


def main(arguments):
    model, rng = Model.open(arguments.model), np.random.default_rng(0)
    faces = list(islice(genuine_faces(arguments.folder), arguments.faces))
    if len(faces) < 2:
        raise SystemExit(f"{arguments.folder} must hold at least two faces.")
    rows = {maker: [] for maker in MAKERS}
    for number, face in enumerate(track(faces, "Explaining", len(faces))):
        genuine_heat = heat_of(model, face.pixels)
        for maker in MAKERS:
            forgery = forge(maker, face.pixels, face.points, rng, donor=faces[number - 1])
            inside = torch.from_numpy(forgery.mask > 0.25 * forgery.mask.max()).to(torch.uint8) * 255
            mask = model.inputs(inside[None, ..., None])[0, 0].cpu().numpy()
            rows[maker].append([mask.mean(), (genuine_heat * mask).sum(), (heat_of(model, forgery.fake) * mask).sum()])
    print(f"{len(faces)} faces   mask's area   heat inside: genuine   forged   forged / area   faces above area")
    for maker, measured in rows.items():
        area, genuine, forged = np.transpose(measured)
        print(
            f"{maker:12} {area.mean():9.0%} {genuine.mean():22.0%} {forged.mean():8.0%} "
            f"{forged.mean() / area.mean():15.2f} {np.mean(forged > area):18.0%}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", help="genuine photos that the model didn't train on")
    parser.add_argument("--model")
    parser.add_argument("--faces", type=int, default=25)
    main(parser.parse_args())
